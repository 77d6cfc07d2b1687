#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <topofile/distance.hpp>
#include <topofile/report.hpp>
#include <topofile/spec.hpp>
#include <vector>

#include "model/select/properties.hpp"

namespace topofile {
namespace health {

/// One test of `each`, or one attribute of `one_of`.
struct Demand {
    /// For messages: `link_width=16`, `one of 1.4.2, 1.5.0`.
    std::string wanted;
    /// One of these must hold. All test the same property.
    std::vector<Condition> choices;
};

/// One `[[expect]]` of a spec.
struct Expectation {
    Location where;
    std::string name;
    std::string select;
    std::uint64_t least = 1;
    std::optional<std::uint64_t> most;
    std::vector<Demand> demands;
    /// Empty if there is none.
    std::string near;
    PathClass within = PathClass::sys;
    Severity severity = Severity::error;
};

/// How the machine fails an expectation, or cannot be seen to meet it. Throws Error for a word that is no selector.
[[nodiscard]] std::vector<Finding> shortfalls(const Topology& topology, const Expectation& expectation);

}  // namespace health

struct detail::Expectations {
    std::vector<health::Expectation> list;

    [[nodiscard]] static const std::vector<health::Expectation>& of(const Spec& spec) { return spec.content_->list; }
};

}  // namespace topofile
