#include "fleet/finding_tally.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "check/spec/expectation.hpp"
#include "fleet/fault_list.hpp"
#include "model/describe.hpp"

namespace topofile::fleet {

FindingTally::FindingTally(const FleetOptions& options)
    : checker_(options.checks, options.check),
      exemptions_{.unused_waivers = checker_.policy.waivers_for(options.check, !options.checks.specs.empty())} {
    for (const Spec& spec : options.checks.specs) {
        for (const health::Expectation& expectation : detail::Expectations::of(spec)) {
            if (!expectation.name.empty()) {
                names_.insert(expectation.name);
            }
        }
    }
}

std::size_t FindingTally::judge(const Topology& topology) {
    Health health = checker_.judge(topology, health::Repeats::apart);
    const std::vector<std::string> parts = mapped(health.findings, [&](const Finding& finding) {
        const auto object = topology.find(finding.object);
        return object ? part_label(*object) : finding.object;
    });

    const std::lock_guard lock(mutex_);
    for (std::size_t index = 0; index < parts.size(); ++index) {
        Finding& finding = health.findings[index];
        Distinct& entry = distinct_[{finding.rule, finding.expectation, finding.severity, finding.object, parts[index],
                                     finding.brief}];
        // The order in which the nodes come must not decide whose words are kept.
        if (entry.nodes.empty() ||
            std::tie(finding.message, finding.related, finding.location.part_number) <
                std::tie(entry.finding.message, entry.finding.related, entry.finding.location.part_number)) {
            entry.finding = std::move(finding);
            entry.part = parts[index];
        }
        entry.nodes.push_back(judged_);
    }
    for (const UncheckedRule& rule : health.unchecked) {
        ++unchecked_[{rule.reason, rule.rule}];
    }
    exemptions_.waived += health.exemptions.waived;
    exemptions_.ignored += health.exemptions.ignored;
    std::erase_if(exemptions_.unused_waivers, [&](const std::string& waiver) {
        return std::ranges::count(health.exemptions.unused_waivers, waiver) == 0;
    });
    return judged_++;
}

void FindingTally::finish(const NodeList& all, Fleet& fleet) && {
    std::vector<const std::string*> hosts(judged_);
    for (const Node& node : all.nodes) {
        if (node.golden == nullptr) {
            hosts[node.ticket] = &node.host;
        }
    }
    // The same finding in several objects of the same nodes is one line.
    using Likeness = std::tuple<std::string, std::string, Severity, std::string, std::vector<std::size_t>>;
    std::map<Likeness, std::size_t> places;
    std::vector<std::vector<Distinct*>> lines;
    for (auto& [identity, entry] : distinct_) {
        const Finding& finding = entry.finding;
        const Likeness likeness{finding.rule, finding.expectation, finding.severity, finding.brief, entry.nodes};
        const std::size_t place = places.try_emplace(likeness, lines.size()).first->second;
        lines.resize(std::max(lines.size(), place + 1));
        lines[place].push_back(&entry);
    }
    std::vector<FleetFinding>& findings = fleet.findings.emplace();
    for (const std::vector<Distinct*>& line : lines) {
        // Hardware fails piece by piece, so two are no pattern.
        const std::size_t step = line.size() > 2 ? line.size() : 1;
        for (std::size_t first = 0; first < line.size(); first += step) {
            Distinct& lead = *line[first];
            const std::string& name = lead.finding.expectation;
            const std::string brief = lead.finding.brief + (names_.contains(name) ? fmt::format(" ({})", name) : "");
            FleetFinding result{.headline = headline_of(lead.part, step - 1, brief),
                                .hosts = mapped(lead.nodes, [&](std::size_t ticket) { return *hosts[ticket]; })};
            const auto others = mapped(std::span(line).subspan(first + 1, step - 1),
                                       [](const Distinct* each) { return each->finding.object; });
            result.finding = std::move(lead.finding);
            result.finding.message += others.empty() ? "" : "; likewise " + list_of(others, 7);
            for (const Distinct* other : std::span(line).subspan(first + 1, step - 1)) {
                result.finding.repeats.emplace_back(other->finding.object, other->finding.location.slot);
            }
            std::ranges::copy(others, std::back_inserter(result.finding.related));
            findings.push_back(std::move(result));
        }
    }
    put_in_order(findings, &FleetFinding::finding);
    for (const auto& [why, nodes] : unchecked_) {
        fleet.unchecked.push_back(
            {.rule = why.second, .reason = fmt::format("{}, on {}", why.first, count_of(nodes, "node"))});
    }
    fleet.exemptions = std::move(exemptions_);
}

}  // namespace topofile::fleet
