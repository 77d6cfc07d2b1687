#include <algorithm>
#include <fmt/format.h>
#include <topofile/check.hpp>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "check/rules.hpp"
#include "model/describe.hpp"

namespace topofile {
namespace health {

void Inspection::report(Object object, const Fault& fault) {
    const std::string subject = object.kind() == Kind::machine ? "" : describe(object) + ": ";
    Finding& finding = findings.emplace_back(
        Finding{.rule = std::string(rule_.name),
                .severity = fault.severity.value_or(rule_.severity),
                .object = object.selector(),
                .message = subject + fault.brief + fault.detail,
                .brief = fault.others.empty() ? fault.brief : fault.brief + ", others " + fault.others,
                .why = std::string(rule_.why),
                .advice = std::string(rule_.advice),
                .location = location_of(object)});
    for (const Object other : fault.related) {
        if (other != object) {
            finding.related.push_back(other.selector());
        }
    }
}

void Inspection::lacks(std::string_view what) {
    if (!lack) {
        lack = fmt::format("no {}", what);
    }
}

void Inspection::lacks(std::string_view what, std::string_view topic) {
    if (lack) {
        return;
    }
    lacks(what);
    for (const Object note : topology.all(Kind::unread)) {
        if (const auto reason = note.get(attr::reason); reason && note.get(attr::topic) == topic) {
            *lack += fmt::format(": {}", *reason);
            return;
        }
    }
}

bool Inspection::knows_pci() {
    if (topology.all(Kind::pci).empty()) {
        lacks("PCI devices", "pci");
    }
    return !topology.all(Kind::pci).empty();
}

}  // namespace health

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

    Health health;
    for (const health::Rule& rule : health::rule_table()) {
        if (std::ranges::find(skipped, rule.name) != skipped.end()) {
            health.skipped.emplace_back(rule.name);
            continue;
        }
        health::Inspection inspection(topology, rule);
        rule.inspect(inspection);
        std::ranges::move(inspection.findings, std::back_inserter(health.findings));
        if (inspection.lack) {
            health.unchecked.push_back({.rule = std::string(rule.name), .reason = *inspection.lack});
        } else {
            health.checked.emplace_back(rule.name);
        }
    }
    std::ranges::stable_sort(health.findings, std::greater(), &Finding::severity);
    return health;
}

}  // namespace topofile
