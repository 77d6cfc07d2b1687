#include <algorithm>
#include <fmt/format.h>
#include <topofile/check.hpp>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "check/rules.hpp"

namespace topofile {
namespace {

/// The table's own spelling of a name that a user typed.
std::string_view rule_named(std::string_view typed) {
    std::string name = to_lower(trim(typed));
    std::ranges::replace(name, '_', '-');
    if (const health::Rule* const rule = row_with(health::rule_table(), &health::Rule::name, name)) {
        return rule->name;
    }
    const std::string hint = did_you_mean(name, mapped(health::rule_table(), &health::Rule::name));
    throw Error(ErrorCode::bad_request, fmt::format("no rule is called {}{}", in_quotes(typed),
                                                    hint.empty() ? "; --list-rules lists them" : hint));
}

}  // namespace

bool Health::fails(Severity level) const {
    return std::ranges::any_of(findings, [&](const Finding& finding) { return finding.severity >= level; });
}

Health abi2::check(const Topology& topology, const CheckOptions& options) {
    const std::vector<std::string_view> skipped = mapped(options.skip, rule_named);

    const health::Tally tally(topology, options.since);
    Health health;
    for (const health::Rule& rule : health::rule_table()) {
        if (std::ranges::find(skipped, rule.name) != skipped.end()) {
            health.skipped.emplace_back(rule.name);
            continue;
        }
        health::Inspection inspection(topology, rule, tally);
        rule.inspect(inspection);
        std::ranges::move(health::fold_repeats(topology, std::move(inspection.findings)),
                          std::back_inserter(health.findings));
        if (inspection.lack) {
            health.unchecked.push_back({.rule = std::string(rule.name), .reason = *inspection.lack});
        } else {
            health.checked.emplace_back(rule.name);
        }
    }
    std::ranges::stable_sort(health.findings, std::greater(), &Finding::severity);
    health.conclusive = health::is_conclusive(topology, health);
    return health;
}

}  // namespace topofile
