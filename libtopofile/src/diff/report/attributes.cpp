#include <algorithm>
#include <fmt/format.h>

#include "diff/pci_tree.hpp"
#include "diff/report/comparison.hpp"
#include "diff/report/wording.hpp"
#include "model/judges.hpp"
#include "model/selector.hpp"
#include "model/values.hpp"

namespace topofile::diffing {
namespace {

using Id = AttributeId;

/// An attribute needs a place in these two lists only if it does not simply stand for itself.
constexpr std::array told_by_structure{Id::cpus,       Id::offline_cpus,  Id::local_cpus, Id::initiator_cpus,
                                       Id::numa_node,  Id::distances,     Id::memory,     Id::link_speed,
                                       Id::link_width, Id::link_bandwidth};

struct CommonCause {
    Cause cause;
    std::initializer_list<Id> attributes;
};

Cause cause_of(Id attribute) {
    const std::initializer_list<CommonCause> table{
        {Cause::numbering,
         {Id::name, Id::id, Id::address, Id::domain, Id::bus, Id::secondary_bus, Id::subordinate_bus, Id::iommu_group,
          Id::target_node}},
        {Cause::product, {Id::vendor,           Id::model,         Id::cpu_family,
                          Id::cpu_model_number, Id::board_vendor,  Id::board_model,
                          Id::cache_type,       Id::cache_size,    Id::line_size,
                          Id::associativity,    Id::size,          Id::technology,
                          Id::form_factor,      Id::ranks,         Id::rated_speed,
                          Id::pci_class,        Id::pci_interface, Id::pci_vendor,
                          Id::pci_device,       Id::pci_subvendor, Id::pci_subdevice,
                          Id::pci_revision,     Id::gpu_memory,    Id::compute_units,
                          Id::gpu_architecture, Id::cxl_type,      Id::ram_size,
                          Id::pmem_size,        Id::mode,          Id::ways,
                          Id::granularity,      Id::online,        Id::memory_kind}},
        {Cause::place, {Id::slot, Id::bank}},
        {Cause::link,
         {Id::link_speed, Id::link_width, Id::max_link_speed, Id::max_link_width, Id::link_count, Id::bandwidth,
          Id::read_bandwidth, Id::write_bandwidth, Id::latency, Id::read_latency, Id::write_latency}},
        {Cause::port, {Id::state, Id::rate, Id::link_layer}},
        {Cause::firmware, {Id::firmware, Id::microcode, Id::cpu_stepping}},
        {Cause::driver, {Id::driver, Id::driver_version}},
        {Cause::bios, {Id::bios_vendor, Id::bios_version, Id::bios_date}},
        {Cause::setting,
         {Id::acs_control, Id::partition_mode, Id::memory_partition_mode, Id::allowed_cpus, Id::allowed_nodes}},
        {Cause::label, {Id::alias, Id::label}},
    };
    for (const CommonCause& row : table) {
        if (std::ranges::find(row.attributes, attribute) != row.attributes.end()) {
            return row.cause;
        }
    }
    return Cause::own;
}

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
    const Cause cause = cause_of(attribute);
    const auto pair_differs = [&](std::optional<Object> golden, const auto& test) {
        return golden && match.paired(*golden) && test(*golden, *match.partner(*golden));
    };
    if (before.kind() == Kind::cxl_decoder && (before.get(attr::region) || match.partner(before)->get(attr::region))) {
        return true;
    }
    if (before.kind() == Kind::dax && before.parent()->kind() == Kind::cxl_region && cause == Cause::product) {
        return pair_differs(before.parent(), [&](Object from, Object to) { return differ_in(attribute, from, to); });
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
    // NCCL's files give classes loosely, and nothing true of their switches.
    if (match.either_is(Source::nccl) && (attribute == Id::pci_class || is_bridge(before))) {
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
    const auto [first, second] =
        std::minmax(*from, *to, [](Object left, Object right) { return left.index() < right.index(); });
    difference.what =
        fmt::format("{} to {}: {}", *difference.object.get(attr::link_type), mention(second), difference.what);
    difference.object = enclosing(first, Kind::pci).value_or(first);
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
        std::vector<std::string> served;
        std::ranges::transform(cards_among(endpoints_in(object)), std::back_inserter(served), mention);
        difference.detail = fmt::format(" ({} -> {})", *difference.old_value, *difference.new_value);
        difference.detail += served.empty() || !is_bridge(object) ? "" : ", above " + list_of(served, 4);
        difference.what = redirects_peer_traffic(object) == true ? "ACS redirection off" : "ACS redirection on";
    }
    if (object.kind() == Kind::cxl_window || object.kind() == Kind::cxl_decoder) {
        difference.weight = std::min(difference.weight, Weight::warning);
    }
}

/// A port's new limit is the reason for the change in the link below it, and so is part of that.
void blame_limit_on_link(const Match& match, Difference& limit, Object after) {
    const Object port = limit.object;
    const auto card = std::ranges::find(port.children(), Kind::pci, &Object::kind);
    const auto partner = card == port.children().end() ? std::nullopt : match.partner(*card);
    const Id trained = limit.attribute == Id::max_link_width ? Id::link_width : Id::link_speed;
    if (partner && partner->parent() == after && port_side(port) != PortSide::upstream &&
        !is_replaced(*card, *partner) && differ_in(trained, *card, *partner)) {
        limit.object = *card;
        limit.what = "its port's " + limit.what;
    }
}

void report_value(Comparison& comparison, Id attribute, Object before, Object after) {
    const bool tolerated = attribute == Id::gpu_memory &&
                           comparison.rules.tolerates(*before.get(attr::gpu_memory), *after.get(attr::gpu_memory));
    const Weight weight = tolerated ? Weight::silent : weight_of(spec_of(attribute), before, after);
    if (!comparison.log.wants(before, attribute, weight) ||
        std::ranges::find(told_by_structure, attribute) != told_by_structure.end() ||
        is_explained(comparison.match, before, attribute)) {
        return;
    }
    Difference difference = difference_in(attribute, before, after);
    difference.weight = weight;
    difference.tolerated = tolerated;
    if (difference.cause != Cause::numbering) {
        put_in_context(difference);
    }
    if (attribute == Id::max_link_width || attribute == Id::max_link_speed) {
        blame_limit_on_link(comparison.match, difference, after);
    }
    comparison.log.add(std::move(difference));
}

/// Unlike a fact about the machine, a label that one side lacks is not unknown.
void report_lone_label(Comparison& comparison, Object before, const Slot& slot, Side side) {
    if (slot.id != Id::alias && slot.id != Id::label) {
        return;
    }
    const AttributeSpec& spec = spec_of(slot.id);
    Difference difference{.object = before, .weight = spec.change, .cause = Cause::label, .attribute = slot.id};
    (side == Side::golden ? difference.old_value : difference.new_value) = format_value(spec, slot.value);
    // No capture has the golden file's labels, so their wording lets them fold into one note.
    difference.what = side == Side::golden ? fmt::format("{} only in the golden file", spec.name)
                                           : transition(spec, std::string(), slot.value);
    comparison.log.add(std::move(difference));
}

void report_attributes(Comparison& comparison, Object before, Object after) {
    std::span<const Slot> old_slots = slots_of(before);
    std::span<const Slot> new_slots = slots_of(after);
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

Difference difference_in(AttributeId attribute, Object before, Object after) {
    const AttributeSpec& spec = spec_of(attribute);
    const Value& from = *value_of(before, attribute);
    const Value& to = *value_of(after, attribute);
    return {.object = before,
            .weight = weight_of(spec, before, after),
            .cause = cause_of(attribute),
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
