#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>
#include <utility>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "check/rules.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/network.hpp"
#include "model/slots.hpp"

namespace topofile::health {

namespace {

/// What is wrong, without the name of the card's own port, in which twins differ.
std::string gist_of(const Finding& finding) {
    std::string gist = finding.brief;
    const std::size_t name = finding.related.empty() ? gist.npos : gist.find(finding.related.front());
    return name == gist.npos ? gist : gist.erase(name, finding.related.front().size());
}

}  // namespace

void Inspection::report(Object object, const Fault& fault) {
    const std::string subject = object.kind() == Kind::machine ? "" : describe(object) + ": ";
    Finding& finding = findings.emplace_back(
        Finding{.rule = std::string(rule_.name),
                .severity = fault.severity.value_or(rule_.severity),
                .object = lasting_selector(object),
                .message = subject + fault.brief + fault.detail,
                .brief = fault.others.empty() ? fault.brief : fault.brief + ", others " + fault.others,
                .why = std::string(rule_.why),
                .advice = std::string(rule_.advice),
                .location = location_of(object)});
    for (const Object other : fault.related) {
        if (other != object) {
            finding.related.push_back(lasting_selector(other));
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

void Inspection::lacks_counters(std::string_view what) { lacks(tally.has_counters() ? what : "counters"); }

std::string part_name(Object object) {
    std::string slot = slot_words(object);
    if (object.kind() == Kind::dimm && !slot.empty()) {
        return slot;
    }
    const std::string details = fmt::format("{}{}{}", role_selector(object).value_or(""),
                                            role_selector(object) && !slot.empty() ? ", " : "", slot);
    return details.empty() ? object.selector() : fmt::format("{} ({})", object.selector(), details);
}

std::vector<Finding> fold_repeats(const Topology& topology, std::vector<Finding> findings) {
    constexpr std::size_t fewest_to_fold = 3;
    constexpr std::size_t most_named = 15;
    std::map<std::tuple<Severity, std::string, std::string>, std::vector<std::size_t>> alike;
    const auto objects = mapped(findings, [&](const Finding& finding) { return topology.at(finding.object); });
    for (std::size_t index = 0; index < findings.size(); ++index) {
        if (objects[index].kind() != Kind::machine) {
            alike[{findings[index].severity, gist_of(findings[index]), product_name(objects[index])}].push_back(index);
        }
    }
    for (const auto& [trait, places] : alike) {
        if (places.size() < fewest_to_fold) {
            continue;
        }
        Finding& first = findings[places.front()];
        std::set<std::string> covered(first.related.begin(), first.related.end());
        covered.insert(first.object);
        std::vector<std::string> names;
        for (const std::size_t place : std::span(places).subspan(1)) {
            Finding other = std::exchange(findings[place], {});
            names.push_back(part_name(objects[place]));
            first.repeats.emplace_back(other.object, other.location.slot);
            other.related.insert(other.related.begin(), other.object);
            std::ranges::copy_if(other.related, std::back_inserter(first.related),
                                 [&](const std::string& each) { return covered.insert(each).second; });
        }
        first.message += "; likewise " + list_of(names, most_named);
    }
    std::erase_if(findings, [](const Finding& finding) { return finding.object.empty(); });
    return findings;
}

bool is_conclusive(const Topology& topology, const Health& health) {
    const auto has_subject = [&](const std::string& name) {
        switch (row_with(rule_table(), &Rule::name, name)->subject) {
            case Subject::gpus:
                return !topology.gpus().empty();
            case Subject::fabric:
                return std::ranges::any_of(topology.nics(), [](Object nic) { return fabric_of(nic) != Fabric::none; });
            case Subject::drives:
                return std::ranges::any_of(topology.drives(), is_nvme_function);
            case Subject::cxl:
                return std::ranges::count(topology.all(Kind::pci), Role::cxl_memory, role_of) > 0;
            default:
                return true;
        }
    };
    const auto judged = static_cast<std::size_t>(std::ranges::count_if(health.checked, has_subject));
    // Most faults show in a link or in a counter.
    const auto has_limit = [](Object function) { return function.get(attr::max_link_width).has_value(); };
    return judged * 3 >= health.unchecked.size() * 2 && (std::ranges::any_of(topology.all(Kind::pci), has_limit) ||
                                                         topology.machine().get(attr::uncorrected_errors));
}

}  // namespace topofile::health
