#pragma once
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <topofile/capture.hpp>
#include <vector>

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
    /// It is off unless asked for, and then leaves no `unread`.
    bool on_request = false;
    std::span<const Parameter> parameters;
    void (*run)(Survey&) = nullptr;
    std::string_view help;
};

/// By rising priority.
[[nodiscard]] std::span<const Probe> probes();

/// The value of every probe's switch and parameters, by names such as `pci` and `pci.wake`.
class Settings {
public:
    using Values = std::map<std::string, std::string>;

    /// What is not `given` has its default. Throws Error for an unknown name, or a value of the wrong type.
    explicit Settings(const Values& given);

    [[nodiscard]] const std::string& text(const std::string& name) const { return values_.at(name); }
    [[nodiscard]] bool on(const std::string& name) const { return text(name) == "on"; }
    [[nodiscard]] std::uint64_t number(const std::string& name) const;

    /// What a replay must repeat: all that is not at its default, but for the paths of this machine.
    [[nodiscard]] Values for_replay() const { return from_replay(values_); }
    /// Those of a snapshot's settings that this version can take from it.
    [[nodiscard]] static Values from_replay(const Values& recorded);

private:
    Values values_;
};

}  // namespace topofile::sysfs
