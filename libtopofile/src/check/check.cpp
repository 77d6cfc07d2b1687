#include <algorithm>
#include <topofile/check.hpp>

#include "check/checker.hpp"
#include "check/rules.hpp"
#include "check/spec/expectation.hpp"
#include "model/describe.hpp"

namespace topofile {

Health health::Checker::judge(const Topology& topology, Repeats repeats) const {
    const Tally tally(topology, options_.since);
    Health health{.exemptions = {.unused_waivers = policy.waivers_for(rules_, !options_.specs.empty())}};
    const auto take = [&](std::vector<Finding> findings) {
        policy.apply(topology, findings, health.exemptions);
        if (repeats == Repeats::folded) {
            findings = fold_repeats(topology, std::move(findings));
        }
        std::ranges::move(findings, std::back_inserter(health.findings));
    };
    for (const Rule& rule : rules_ ? rule_table() : std::span<const Rule>()) {
        if (policy.skips(rule.name)) {
            health.skipped.emplace_back(rule.name);
            continue;
        }
        Inspection inspection(topology, rule, tally);
        rule.inspect(inspection);
        take(std::move(inspection.findings));
        if (inspection.lack) {
            health.unchecked.push_back({.rule = std::string(rule.name), .reason = *inspection.lack});
        } else {
            health.checked.emplace_back(rule.name);
        }
    }
    if (!options_.specs.empty() && policy.skips(spec_rule)) {
        health.skipped.emplace_back(spec_rule);
        return health;
    }
    for (const Spec& spec : options_.specs) {
        for (const Expectation& expectation : detail::Expectations::of(spec)) {
            std::vector<Finding> findings = shortfalls(topology, expectation);
            ++health.expectations;
            health.expectations_met += findings.empty() ? 1 : 0;
            take(std::move(findings));
        }
    }
    return health;
}

bool Health::fails(Severity level) const {
    return std::ranges::any_of(findings, [&](const Finding& finding) { return finding.severity >= level; });
}

Health abi2::check(const Topology& topology, const CheckOptions& options) {
    const health::Checker checker(options, true);
    Health health = checker.judge(topology, health::Repeats::folded);
    std::ranges::stable_sort(health.findings, std::greater(), &Finding::severity);
    health.conclusive = health::is_conclusive(topology, health);
    health.exemptions.unused_ignores = checker.policy.unused_ignores(topology);
    health.host = topology.machine().get(attr::host_name).value_or("");
    health.chassis_serial = chassis_serial_of(topology);
    return health;
}

}  // namespace topofile
