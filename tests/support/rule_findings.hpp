#pragma once
#include <fmt/format.h>
#include <string>
#include <string_view>
#include <topofile/check.hpp>
#include <vector>

namespace topofile::test {

/// `severity object message` for each finding of one rule.
inline std::vector<std::string> rule_findings(std::string_view rule, const Topology& topology) {
    std::vector<std::string> lines;
    for (const Finding& finding : check(topology).findings) {
        if (finding.rule == rule) {
            lines.push_back(fmt::format("{} {} {}", to_string(finding.severity), finding.object, finding.message));
        }
    }
    return lines;
}

}  // namespace topofile::test
