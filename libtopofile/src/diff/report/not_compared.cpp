#include <algorithm>
#include <fmt/format.h>
#include <map>

#include "diff/report/comparison.hpp"
#include "diff/report/wording.hpp"
#include "model/pcie_link.hpp"
#include "model/values.hpp"

namespace topofile::diffing {
namespace {

bool holds_any(const Topology& topology, KindSet wanted) {
    return std::ranges::any_of(kind_table(), [&](const KindSpec& spec) {
        return wanted.contains(spec.kind) && !topology.all(spec.kind).empty();
    });
}

/// True if the other side knows what this `unread` object says was not read.
bool known_opposite(const Matching& matching, Object unread, const Topic& topic) {
    const auto partner = matching.partner(*unread.parent());
    // An empty port sleeps whenever it likes, and has no link to compare.
    if (!partner || since_of(unread) > reader_version_of(*partner) || is_unread(*partner, topic.name) ||
        (is_bridge(*partner) && endpoints_in(*partner).empty())) {
        return false;
    }
    return sees(*partner, Sight::all_devices) || holds_any(matching.topology(matching.side_of(*partner)), topic.hides);
}

/// What a capture lacks without saying why, as after a garbled file, although the other capture has it.
std::string gaps_on(const Matching& matching, Side side) {
    const auto lacks = [&](Object object, Key<std::uint64_t> key) {
        const auto partner = matching.partner(object);
        return partner && !object.get(key) && partner->get(key) && sees(object, Sight::all_devices) &&
               sees(*partner, Sight::all_devices);
    };
    std::vector<std::string> gaps;
    for (const Object node : matching.all(Kind::numa)[side]) {
        if (lacks(node, attr::memory) && !is_unread(*node.parent(), "numa")) {
            gaps.push_back("memory of " + node.selector());
        }
    }
    for (const Object function : matching.all(Kind::pci)[side]) {
        if (lacks(function, attr::link_width) && is_endpoint(function) && !is_virtual_function(function) &&
            !link_of(function).width.trained && !is_unread(function, "pci_link") &&
            !is_unread(matching.topology(side).machine(), "pci_link")) {
            gaps.push_back("link of " + function.selector());
        }
    }
    return list_of(gaps, 4);
}

/// `memory modules, serial numbers (not root); PCIe links of pci:0000:33:00.0 (suspended)`
std::string unread_on(const Matching& matching, Side side) {
    std::map<std::string_view, std::map<const Topic*, std::vector<std::string>>> by_reason;
    for (const Object unread : matching.topology(side).all(Kind::unread)) {
        if (const Topic* const topic = topic_of(unread); topic != nullptr && known_opposite(matching, unread, *topic)) {
            auto& objects = by_reason[unread.get(attr::reason).value_or("no reason given")][topic];
            if (const Object holder = *unread.parent(); holder.kind() != Kind::machine) {
                objects.push_back(holder.selector());
            }
        }
    }
    std::vector<std::string> clauses;
    for (const auto& [reason, found] : by_reason) {
        std::vector<std::string> parts;
        for (const auto& [topic, objects] : found) {
            parts.push_back(std::string(topic->words) + (objects.empty() ? "" : " of " + list_of(objects, 3)));
        }
        clauses.push_back(fmt::format("{} ({})", fmt::join(parts, ", "), reason));
    }
    if (const std::string gaps = gaps_on(matching, side); !gaps.empty()) {
        clauses.push_back(gaps + " (no value)");
    }
    return fmt::to_string(fmt::join(clauses, "; "));
}

/// The large parts of a machine that another tool's file leaves out altogether.
std::string left_out_of(const Matching& matching, Side side) {
    constexpr std::array<std::pair<Kind, std::string_view>, 3> parts{
        {{Kind::core, "cores"}, {Kind::cache, "caches"}, {Kind::pci, "PCI devices"}}};
    std::vector<std::string_view> missing;
    for (const auto& [kind, words] : parts) {
        if (const auto all = matching.all(kind); all[side].empty() && !all[opposite(side)].empty()) {
            missing.push_back(words);
        }
    }
    const Topology& own = matching.topology(side);
    if (!sees(own.machine(), Sight::all_cards) && own.nics().empty() &&
        !matching.topology(opposite(side)).nics().empty()) {
        missing.emplace_back("NICs");
    }
    return fmt::to_string(fmt::join(missing, ", "));
}

}  // namespace

std::vector<Change> not_compared(const Matching& matching) {
    std::vector<Change> notes;
    for (const Side side : sides) {
        const auto note = [&](Severity severity, std::string_view why, const std::string& what) {
            if (!what.empty()) {
                notes.push_back({.severity = severity,
                                 .object = "machine",
                                 .new_object = "machine",
                                 .attribute = "unread",
                                 .message = fmt::format("not compared: {}, {} {}", what, why,
                                                        side == Side::golden ? "the golden file" : "the input"),
                                 .brief = "not compared: " + what});
            }
        };
        note(Severity::warning, "unread in", unread_on(matching, side));
        if (!sees(matching.topology(side).machine(), Sight::all_devices)) {
            note(Severity::info, "absent from", left_out_of(matching, side));
        }
    }
    return notes;
}

std::vector<std::string> never_looked_for(const Match& match) {
    const auto version = [&](Side side) { return reader_version_of(match.topology(side).machine()); };
    const Side older = version(Side::golden) < version(Side::other) ? Side::golden : Side::other;
    if (version(Side::golden) == version(Side::other) || !match.same_source()) {
        return {};
    }
    std::set<std::string> names;
    for (const Object object : match.topology(opposite(older)).objects()) {
        const auto partner = match.partner(object);
        if (!partner && object.kind() != Kind::unread && since_of(object) > version(older)) {
            names.emplace(element_name(object));
        }
        for (const Slot& slot : partner ? slots_of(object) : std::span<const Slot>()) {
            const AttributeSpec& spec = spec_of(slot.id);
            if (spec.since > version(older) && (spec.change != Weight::none || spec.judge) &&
                !value_of(*partner, slot.id)) {
                names.emplace(spec.name);
            }
        }
    }
    return {names.begin(), names.end()};
}

}  // namespace topofile::diffing
