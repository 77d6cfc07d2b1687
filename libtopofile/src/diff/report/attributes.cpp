#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "diff/report/comparison.hpp"
#include "diff/report/wording.hpp"
#include "model/pcie_link.hpp"
#include "model/selector.hpp"
#include "model/values.hpp"

namespace topofile::diffing {
namespace {

using Id = AttributeId;

Weight weight_of(const AttributeSpec& spec, Object before, Object after) {
    return spec.judge != nullptr ? spec.judge(before, after) : spec.change;
}

/// The PCI function, CXL region or node that a person would name for something attached to it.
Object owner_of(Object object) {
    const Object holder = object.kind() == Kind::port ? *object.parent() : object;
    if (object.kind() == Kind::access) {
        return *object.parent();
    }
    const bool owned = kinds::os_devices.contains(holder.kind()) && holder.parent()->kind() != Kind::machine;
    return owned ? *holder.parent() : object;
}

/// True if something else that happened to the object, or above it, accounts for a change in this attribute.
bool is_explained(const Match& match, Object before, Id attribute) {
    const Cause cause = spec_of(attribute).cause;
    const auto pair_differs = [&](std::optional<Object> golden, const auto& test) {
        return golden && match.paired(*golden) && test(*golden, *match.partner(*golden));
    };
    if (before.kind() == Kind::cxl_decoder && (before.get(attr::region) || match.partner(before)->get(attr::region))) {
        return true;
    }
    if (before.kind() == Kind::dax && before.parent()->kind() == Kind::cxl_region && cause == Cause::product) {
        return pair_differs(before.parent(), [&](Object from, Object to) { return differ_in(attribute, from, to); });
    }
    // A package without CPUs has firmware's name for it, which need not be the processor's own.
    if (before.kind() == Kind::package && attribute == Id::model) {
        return before.cpus().empty() != match.partner(before)->cpus().empty();
    }
    if (before.kind() == Kind::cache) {
        return pair_differs(enclosing(before, Kind::package), is_replaced);
    }
    const auto function = enclosing(before, Kind::pci);
    if (!function || cause == Cause::label) {
        return false;
    }
    const auto repartitioned = [](Object from, Object to) { return differ_in(Id::partition_mode, from, to); };
    if (pair_differs(function, is_replaced) || (before != function && pair_differs(function, repartitioned))) {
        return true;
    }
    // Both ends of a link have one payload size, and the card is the part to name.
    if (attribute == Id::max_payload && faces_down(before) && link_of(before).device != before &&
        pair_differs(link_of(before).device, [&](Object from, Object to) { return differ_in(attribute, from, to); })) {
        return true;
    }
    if (is_invented(before) || is_invented(*match.partner(before)) ||
        (attribute == Id::pci_class && !match.both_see(Sight::all_cards))) {
        return true;
    }
    return (cause == Cause::numbering || cause == Cause::place) && match.paired(*function) &&
           hangs_elsewhere(match, *function);
}

/// Words a link's change from the end that comes first, so that both directions are one change.
bool name_link(Difference& difference) {
    const auto from = follow(difference.object, attr::from);
    const auto to = follow(difference.object, attr::to);
    if (!from || !to) {
        return false;
    }
    const auto [first, second] = std::minmax(*from, *to, [](Object left, Object right) {
        return std::pair(role_of(left) != Role::gpu, left.index()) <
               std::pair(role_of(right) != Role::gpu, right.index());
    });
    difference.what =
        fmt::format("{} to {}: {}", *difference.object.get(attr::link_type), mention(second), difference.what);
    difference.object = function_of(first);
    difference.covers = {function_of(second)};
    difference.cause = Cause::port;
    return true;
}

void put_in_context(Difference& difference) {
    const Object object = difference.object;
    if (object.kind() == Kind::link && name_link(difference)) {
        return;
    }
    if (const Object owner = owner_of(object); owner != object) {
        difference.subject = owner;
        const bool ambiguous = difference.cause == Cause::port || difference.cause == Cause::label ||
                               owner.kind() != Kind::pci || children_of_kind(owner, object.kind()).size() > 1;
        if (object.kind() == Kind::access) {
            difference.what += object.get(attr::from) ? fmt::format(" from {}", *object.get(attr::from)) : "";
        } else if (ambiguous) {
            difference.what = object.selector() + ' ' + difference.what;
        }
    }
    if (difference.attribute == Id::acs_control && difference.weight == Weight::error) {
        difference.detail = fmt::format(" ({} -> {})", *difference.old_value, *difference.new_value);
        add_cards_below(difference, object, 4);
        difference.what = redirects_peer_traffic(object) == true ? "ACS redirection off" : "ACS redirection on";
    }
    if (object.kind() == Kind::cxl_window || object.kind() == Kind::cxl_decoder) {
        difference.weight = std::min(difference.weight, Weight::warning);
    }
}

/// A port's new limit is the reason for the change in the link below it, and so is part of that.
void blame_limit_on_link(const Match& match, Difference& limit, Object after) {
    const Object port = limit.object;
    const Object card = link_of(port).device;
    const auto partner = link_of(port).port == port ? match.partner(card) : std::nullopt;
    if (!partner || partner->parent() != after || is_replaced(card, *partner)) {
        return;
    }
    const BothSides<PcieLink> links{link_of(card), link_of(*partner)};
    if (limit.weight == Weight::error ||
        (limit.attribute == Id::max_link_width ? differ(links.golden.width, links.other.width)
                                               : differ(links.golden.speed, links.other.speed))) {
        limit.object = links.golden.sole_gpu().value_or(card);
        limit.subject = card;
        limit.covers = {port};
        limit.what = "its port's " + limit.what;
    }
}

void report_value(Comparison& comparison, Id attribute, Object before, Object after) {
    const bool tolerated = attribute == Id::gpu_memory &&
                           comparison.rules.tolerates(*before.get(attr::gpu_memory), *after.get(attr::gpu_memory));
    Weight weight = tolerated ? Weight::silent : weight_of(spec_of(attribute), before, after);
    if (is_remote_disk(before) || is_remote_disk(after)) {
        weight = std::min(weight, Weight::info);
    }
    if (!comparison.log.wants(before, attribute, weight) || spec_of(attribute).structural ||
        !differ_in(attribute, before, after) || is_explained(comparison.match, before, attribute) ||
        is_restated(comparison, before, after)) {
        return;
    }
    Difference difference = difference_in(attribute, before, after);
    difference.weight = weight;
    difference.tolerated = tolerated;
    if (difference.cause != Cause::numbering) {
        put_in_context(difference);
    }
    if (attribute == Id::max_link_width || attribute == Id::max_link_speed || attribute == Id::target_link_speed) {
        blame_limit_on_link(comparison.match, difference, after);
    }
    comparison.log.add(std::move(difference));
}

bool has_labels(const Topology& topology) {
    return std::ranges::any_of(topology.objects(),
                               [](Object each) { return each.get(attr::alias) || each.get(attr::label); });
}

/// A label that one side lacks was added or taken off, unless that side is a plain capture, which has none.
void report_lone_label(Comparison& comparison, Object before, const Slot& slot, Side side) {
    const AttributeSpec& spec = spec_of(slot.id);
    if (spec.cause != Cause::label) {
        return;
    }
    if (side == Side::golden && !comparison.input_has_labels) {
        comparison.input_has_labels = has_labels(comparison.match.topology(Side::other));
    }
    if (side == Side::other || *comparison.input_has_labels) {
        Difference difference{.object = before, .weight = spec.change, .cause = Cause::label, .attribute = slot.id};
        (side == Side::golden ? difference.old_value : difference.new_value) = format_value(spec, slot.value);
        difference.what = side == Side::golden ? fmt::format("{} only in the golden file", spec.name)
                                               : transition(spec, std::string(), slot.value);
        comparison.log.add(std::move(difference));
    }
}

void report_attributes(Comparison& comparison, Object before, Object after) {
    std::span<const Slot> old_slots = slots_of(before);
    std::span<const Slot> new_slots = slots_of(after);
    if (old_slots.data() == new_slots.data()) {
        return;  // Like machines that were loaded together share them.
    }
    while (!old_slots.empty() || !new_slots.empty()) {
        const bool take_old = !old_slots.empty() && (new_slots.empty() || old_slots.front().id <= new_slots.front().id);
        const bool take_new = !new_slots.empty() && (old_slots.empty() || new_slots.front().id <= old_slots.front().id);
        if (!take_new) {
            report_lone_label(comparison, before, old_slots.front(), Side::golden);
        } else if (!take_old) {
            report_lone_label(comparison, before, new_slots.front(), Side::other);
        } else if (old_slots.front().value != new_slots.front().value) {
            report_value(comparison, old_slots.front().id, before, after);
        }
        old_slots = old_slots.subspan(take_old ? 1 : 0);
        new_slots = new_slots.subspan(take_new ? 1 : 0);
    }
}

}  // namespace

void add_cards_below(Difference& difference, Object function, std::size_t most) {
    if (const std::vector<Object> cards = cards_among(endpoints_in(function)); is_bridge(function) && !cards.empty()) {
        difference.detail += ", above " + list_of(mapped(cards, mention), most);
        difference.covers = cards;
    }
}

Difference difference_in(AttributeId attribute, Object before, Object after) {
    const AttributeSpec& spec = spec_of(attribute);
    const Value& from = *value_of(before, attribute);
    const Value& to = *value_of(after, attribute);
    return {.object = before,
            .weight = weight_of(spec, before, after),
            .cause = spec.cause,
            .attribute = attribute,
            .old_value = format_value(spec, from),
            .new_value = format_value(spec, to),
            .what = transition(spec, from, to)};
}

void report_attributes(Comparison& comparison) {
    for (const Object before : comparison.match.topology(Side::golden).objects()) {
        if (const auto after = comparison.match.partner(before)) {
            report_attributes(comparison, before, *after);
        }
    }
}

}  // namespace topofile::diffing
