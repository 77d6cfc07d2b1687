#pragma once
#include <span>
#include <string_view>
#include <topofile/capture.hpp>

namespace topofile::sysfs {

struct Survey;

struct Parameter {
    std::string_view name;
    ProbeSetting::Type type = ProbeSetting::Type::on_off;
    std::string_view fallback;
    std::string_view help;
};

struct Probe {
    /// Also the topic of the `unread` that stands in for its objects when it is off or fails.
    std::string_view name;
    /// Lower runs first.
    unsigned priority = 0;
    /// The probe without which it has nothing to work on.
    std::string_view needs;
    /// What is unread if it is denied a file, where that is not all of its topic.
    std::string_view denied_topic;
    std::span<const Parameter> parameters;
    void (*run)(Survey&) = nullptr;
    std::string_view help;
};

/// By rising priority.
[[nodiscard]] std::span<const Probe> probes();

}  // namespace topofile::sysfs
