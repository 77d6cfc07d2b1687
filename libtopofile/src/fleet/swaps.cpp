#include "fleet/swaps.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <set>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "diff/report/rules.hpp"
#include "model/builder.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/judges.hpp"
#include "model/pci_tree.hpp"
#include "model/slots.hpp"
#include "model/sources.hpp"

namespace topofile::fleet {
namespace {

/// What stays with a part for life, the surest first. Software sets a MAC address, and a partition's UUID.
constexpr std::array marks_of_parts{attr::label_serial, attr::serial, attr::uuid, attr::guid};
constexpr std::array marks_of_machines{attr::host_name, attr::chassis_serial, attr::serial, attr::board_serial};

Change swap_of(Object before, Object after, Key<std::string> mark, std::string_view what) {
    const Object part = before.kind() == Kind::block ? before : function_of(before);
    const std::string_view name = spec_of(mark.id).name;
    Change change{.severity = Severity::info,
                  .object = lasting_selector(part),
                  .new_object = lasting_selector(part == before ? after : function_of(after)),
                  .attribute = std::string(name),
                  .old_value = std::string(*before.get(mark)),
                  .new_value = std::string(*after.get(mark)),
                  .location = location_of(after)};
    change.brief = fmt::format("{}: {} {} -> {}", what, name, *change.old_value, *change.new_value);
    change.message = (part.parent() ? describe(part) + ": " : "") + change.brief;
    return change;
}

/// A module that goes or comes is told as a change in its NUMA node's memory.
std::vector<Object> parts_that_came_or_went(const Change& change, const Topology& before, const Topology& after) {
    std::vector<Object> parts;
    const bool added = change.kind == ChangeKind::added;
    if (const auto part = (added ? after : before).find(change.object);
        part && (added || change.kind == ChangeKind::removed)) {
        parts.push_back(*part);
    }
    for (const Related& other : change.related) {
        const auto was = before.find(other.object);
        const auto now = after.find(other.object);
        if (const auto part = was ? was : now; part && !(was && now) && part->kind() == Kind::dimm) {
            parts.push_back(*part);
        }
    }
    return parts;
}

/// `; serial S9E5`, or what else tells this card from its twins.
std::string mark_of(Object part) {
    if (const std::string serial = location_of(part).serial; !serial.empty()) {
        return "; serial " + serial;
    }
    std::vector<Object> bearers{part};
    std::ranges::copy(part.children(), std::back_inserter(bearers));
    for (const Key<std::string> mark : {attr::uuid, attr::guid}) {
        for (const Object bearer : bearers) {
            if (const auto value = bearer.get(mark); value && part.kind() == Kind::pci && !is_bridge(part)) {
                return fmt::format("; {} {}", spec_of(mark.id).name, *value);
            }
        }
    }
    return "";
}

/// A part, the one that took its place, and what tells them apart.
struct Swap {
    Object before;
    Object after;
    Key<std::string> mark;
};

void add_swapped_parts(const Topology& before, const Diff& found, std::vector<Swap>& swaps) {
    // A card has several functions and devices, and a drive says its serial number twice.
    std::set<PciAddress> cards;
    std::set<std::pair<std::string_view, std::string_view>> told;
    for (const Key<std::string> mark : marks_of_parts) {
        for (const Object object : before.objects().subspan(1)) {
            const std::optional<Object> partner = found.partners[object.index()];
            const Object function = function_of(object);
            if (!partner || !differ_in(mark.id, object, *partner) ||
                KindSet{Kind::compute, Kind::cxl_region}.contains(object.kind()) || is_virtual_function(function) ||
                is_remote_disk(object) || !same_source(object, *partner)) {
                continue;
            }
            const bool is_card = function.kind() == Kind::pci && object.kind() != Kind::block;
            if (told.emplace(*object.get(mark), *partner->get(mark)).second &&
                (!is_card || cards.insert(card_of(function)).second)) {
                swaps.push_back({object, *partner, mark});
            }
        }
    }
}

/// The user's rules hold for a swap as for any change in its attribute.
void tell_swaps(std::span<const Swap> swaps, const Topology& before, const Topology& after, const Diff& found,
                const DiffOptions& options, std::vector<Change>& changes) {
    diffing::Matching matching(before, after);
    for (const Object object : before.objects().subspan(1)) {
        if (const std::optional<Object> partner = found.partners[object.index()]) {
            matching.pair(object, *partner);
        }
    }
    const diffing::Rules rules(options, matching);
    for (const Swap& swap : swaps) {
        if (rules.hides(swap.before, swap.mark.id)) {
            continue;
        }
        Change told =
            swap_of(swap.before, swap.after, swap.mark, swap.mark.id == attr::host_name.id ? "renamed" : "replaced");
        const auto bare = std::ranges::find_if(changes, [&](const Change& change) {
            return change.attribute == told.attribute && change.old_value == told.old_value;
        });
        if (bare != changes.end()) {
            told.severity = bare->severity;
            changes.erase(bare);
        }
        changes.push_back(std::move(told));
    }
}

/// `after`, with the marks that it lacks and `before` has, as when a GPU's driver was not loaded.
Topology with_marks_of(const Topology& before, const Topology& after, const Diff& found) {
    std::optional<Builder> builder;
    for (const Object object : before.objects()) {
        const std::optional<Object> partner = object.parent() ? found.partners[object.index()] : after.machine();
        for (const Key<std::string> mark : object.parent() ? marks_of_parts : marks_of_machines) {
            if (partner && partner->kind() == object.kind() && object.get(mark) && !partner->get(mark)) {
                (builder ? *builder : builder.emplace(after)).object(partner->index()).set(mark, *object.get(mark));
            }
        }
    }
    Problems problems("");
    return builder ? std::move(*builder).build(problems) : after;
}

}  // namespace

Interval compare_captures(const Topology& before, const Topology& after, const DiffOptions& rules) {
    const Diff found = diff(before, after, rules);
    std::vector<Change> changes = found.changes;
    for (Change& change : changes) {
        const std::vector<Object> parts = parts_that_came_or_went(change, before, after);
        // The diff cannot know that both files are of one machine where they do not say so.
        if (!parts.empty() && change.location.serial.empty()) {
            change.location.serial = location_of(parts.front()).serial;
        }
        for (const Object part : parts) {
            change.message += mark_of(part);
        }
    }
    const auto differs = [&](Key<std::string> mark) { return differ_in(mark.id, before.machine(), after.machine()); };
    if (differs(attr::host_name) && std::ranges::count_if(marks_of_machines, differs) > 1) {
        Change other = swap_of(before.machine(), after.machine(), attr::host_name, "this is another machine");
        other.severity = Severity::warning;
        changes.push_back(std::move(other));
        return {std::move(changes), after};
    }
    std::vector<Swap> swaps;
    for (const Key<std::string> mark : marks_of_machines) {
        if (differs(mark)) {
            swaps.push_back({before.machine(), after.machine(), mark});
        }
    }
    add_swapped_parts(before, found, swaps);
    if (!swaps.empty()) {
        tell_swaps(swaps, before, after, found, rules, changes);
    }
    return {std::move(changes),
            same_source(before.machine(), after.machine()) ? with_marks_of(before, after, found) : after};
}

}  // namespace topofile::fleet
