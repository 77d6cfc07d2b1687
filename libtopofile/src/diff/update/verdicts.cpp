#include "diff/update/verdicts.hpp"

#include <algorithm>

#include "diff/match/locality.hpp"
#include "model/affinity.hpp"
#include "model/judges.hpp"
#include "model/pci_tree.hpp"
#include "model/pcie_link.hpp"
#include "model/selector.hpp"
#include "model/versions.hpp"

namespace topofile::diffing {
namespace {

bool is_link_state(const AttributeSpec& spec) {
    return spec.id == AttributeId::link_speed || spec.id == AttributeId::link_width ||
           spec.id == AttributeId::link_bandwidth;
}

bool knows_link_state(Object function) { return function.get(attr::link_width) || bytes_per_s_at(function); }

/// A card that moved or was replaced is one change, on its first function.
bool ignores_card(const Rules& rules, Object function) {
    return rules.ignores(function, std::nullopt) ||
           rules.ignores(find_pci(function, card_of(function)).value_or(function), std::nullopt);
}

/// These tie an object to its neighbours, which are numbered as the input numbers them.
bool is_wiring(const AttributeSpec& spec) {
    return spec.cause == Cause::numbering || spec.type == ValueType::set || spec.type == ValueType::reference ||
           spec.type == ValueType::references || spec.id == AttributeId::distances;
}

}  // namespace

Verdicts::Verdicts(const Match& match, const Rules& rules)
    : match_(match), rules_(rules), left_in_place_(match.size()) {
    const ChangeLog log = compare(match, rules);
    shown_ = log.reach(true);
    hidden_ = log.reach(false);
    for (const Object object : match.topology(Side::golden).objects().subspan(1)) {
        const auto partner = match.partner(object);
        const bool exchanged = partner && object.kind() == Kind::pci && ignores_card(rules, object) &&
                               (hangs_elsewhere(match, object) || is_replaced(object, *partner) ||
                                (match.flat_pci && lies_elsewhere(match, object, *partner)));
        // Links come after all hardware.
        const auto stays = [&](std::optional<Object> each) { return each && left_in_place_[match.serial(*each)]; };
        if (exchanged || stays(object.parent()) ||
            (object.kind() == Kind::link && (stays(follow(object, attr::from)) || stays(follow(object, attr::to))))) {
            left_in_place_[match.serial(object)] = left_in_place_[match.serial(partner.value_or(object))] = true;
        }
    }
}

std::optional<Object> Verdicts::counterpart(Object object) const {
    return left_in_place_[match_.serial(object)] ? std::nullopt : match_.partner(object);
}

bool Verdicts::is_hidden(Object object) const {
    const auto hides = [&](AttributeId attribute) { return rules_.hides(object, attribute); };
    return hidden_[match_.serial(object)] || rules_.ignores(object, std::nullopt) ||
           (kinds::cpu_tree.contains(object.kind()) &&
            (hides(AttributeId::cpus) || hides(AttributeId::offline_cpus))) ||
           (is_virtual_function(object) && hides(AttributeId::virtual_functions)) ||
           (object.kind() == Kind::link && hides_value(object, spec_of(AttributeId::link_count)));
}

bool Verdicts::is_unseen(Object golden) const {
    const Object parent = *golden.parent();
    const auto now = counterpart(parent);
    if (now && parent.kind() == Kind::pci && is_replaced(parent, *now)) {
        return false;
    }
    if (golden.kind() == Kind::unread || golden.kind() == Kind::info || golden.kind() == Kind::row ||
        golden.kind() == Kind::target) {
        return !now;
    }
    if (golden.kind() == Kind::cpu && match_.neither_sees(Sight::processors)) {
        const auto node = home_node(golden);
        return node && !counterpart(*node) && survives(*node);
    }
    if (golden.kind() == Kind::access && now) {
        return children_of_kind(*now, Kind::access).empty();
    }
    if (golden.kind() == Kind::userdata || golden.kind() == Kind::unknown) {
        const auto is_alike = [&](Object child) { return child.kind() == golden.kind(); };
        return !now || std::ranges::none_of(now->children(), is_alike);
    }
    // A user added it, so no capture finds it again.
    return golden.kind() == Kind::misc ||
           (golden.kind() != Kind::cgroup && !is_invented(golden) && !is_link_end(golden) && !match_.is_missed(golden));
}

bool Verdicts::survives(Object object) const {
    const bool golden = match_.side_of(object) == Side::golden;
    if (left_in_place_[match_.serial(object)] || shown_[match_.serial(object)]) {
        return golden == left_in_place_[match_.serial(object)];
    }
    const bool is_part = kinds::hardware.contains(object.kind()) || object.kind() == Kind::link;
    if (golden) {
        return (is_part && is_hidden(object)) || is_unseen(object);
    }
    if (is_unlisted_gpu(object)) {
        // It is all that the input's links have left of a GPU, which may be one that stays.
        return std::ranges::none_of(match_.topology(Side::golden).gpus(),
                                    [&](Object gpu) { return !counterpart(gpu) && survives(gpu); });
    }
    if (object.kind() == Kind::unread) {
        // What it names is filled in from the golden file.
        const auto before = counterpart(*object.parent());
        return !before || is_unread(*before, *object.get(attr::topic)) || !sees(*before, Sight::all_devices) ||
               since_of(object) > reader_version_of(*before);
    }
    if (kinds::named_by_os.contains(object.kind()) && match_.all(Kind::pci).other.empty() &&
        !match_.all(Kind::pci).golden.empty()) {
        // For want of their cards they are not known as the golden file's own, which stay.
        return match_.is_missed(object);
    }
    return !is_part || !is_hidden(object) || !match_.is_missed(object);
}

bool Verdicts::hides_value(Object before, const AttributeSpec& spec) const {
    if ((spec.cause != Cause::link && !is_link_state(spec)) || before.kind() != Kind::pci) {
        const auto from = follow(before, attr::from);
        const auto to = follow(before, attr::to);
        return rules_.hides(before, spec.id) || (before.kind() == Kind::link && from && to &&
                                                 (rules_.hides(*from, spec.id) || rules_.hides(*to, spec.id)));
    }
    // A link is judged by its card, and recorded at both of its ends.
    const PcieLink link = link_of(before);
    const Object card = link.sole_gpu().value_or(link.device);
    return rules_.hides(before, spec.id) || rules_.hides(card, spec.id) ||
           (is_link_state(spec) && card != before && !counterpart(card) && survives(card));
}

bool Verdicts::lacks_value(Object before, Object after, const AttributeSpec& spec) const {
    if (is_link_state(spec)) {
        const auto card = counterpart(link_of(before).device);
        return !knows_link_state(after) || (card && is_unread(*card, "pci_link"));
    }
    if (value_of(after, spec.id) != nullptr || is_replaced(before, after)) {
        return false;
    }
    if (spec.identifying) {
        // Without them, a capture was either anonymised on purpose or not made by root.
        return is_unread(after, "serials") && is_same_machine(machine_of(before), machine_of(after));
    }
    if (spec.id == AttributeId::numa_node) {
        return is_unread(after, "numa");
    }
    // A dead card is told by its lack of limits.
    return spec.varies != Varies::by_moment && spec.change != Weight::silent && !is_dead(after);
}

bool Verdicts::keeps(Object before, const AttributeSpec& spec) const {
    const Object after = *counterpart(before);
    if (spec.cause == Cause::label) {
        return value_of(after, spec.id) == nullptr;
    }
    if (spec.id == AttributeId::source || spec.id == AttributeId::reader_version) {
        return sees(before, Sight::all_devices) && !sees(after, Sight::all_devices);
    }
    if (is_wiring(spec) || spec.id == AttributeId::origin || spec.id == AttributeId::since_reader ||
        spec.id == AttributeId::captured) {
        return false;
    }
    if ((spec.id == AttributeId::memory || spec.id == AttributeId::gpu_memory) && differ_in(spec.id, before, after)) {
        const std::uint64_t from = std::get<std::uint64_t>(*value_of(before, spec.id));
        const std::uint64_t to = std::get<std::uint64_t>(*value_of(after, spec.id));
        if (to == 0 && match_.follows_gpu(before) && !is_online_for_gpu(after)) {
            return true;
        }
        if (rules_.tolerates(from, to) && !rules_.shows(Weight::silent) && !MemoryTolerance().allows(from, to)) {
            return true;
        }
    }
    return hides_value(before, spec) || lacks_value(before, after, spec);
}

}  // namespace topofile::diffing
