// A new golden topology: the input, with what the diff did not show taken from the old one.
#include <algorithm>
#include <map>

#include "diff/update/verdicts.hpp"
#include "model/affinity.hpp"
#include "model/builder.hpp"
#include "model/counters.hpp"
#include "model/pci_tree.hpp"
#include "model/selector.hpp"

namespace topofile {
namespace diffing {
namespace {

bool is_reference(const AttributeSpec& spec) {
    return spec.type == ValueType::reference || spec.type == ValueType::references;
}

std::int64_t nearest_bus(Object holder) {
    return static_cast<std::int64_t>(holder.get(attr::secondary_bus).value_or(address_number(holder) >> 8 & 0xff));
}

class Merger {
public:
    Merger(const Match& match, const Rules& rules)
        : match_(match),
          rules_(rules),
          verdicts_(match, rules),
          builder_(match.topology(Side::other)),
          made_(match.size()) {}

    Topology merge(Problems& problems) && {
        take_input();
        for (const Object object : match_.topology(Side::golden).objects()) {
            if (const auto after = verdicts_.counterpart(object)) {
                made(object) = made(*after);
            }
        }
        find_cpus();
        for (const Object object : match_.topology(Side::golden).objects()) {
            if (verdicts_.counterpart(object)) {
                keep_values(object);
            } else if (verdicts_.survives(object)) {
                keep_object(object);
            }
        }
        settle_cpu_sets();
        settle_distances();
        settle_names();
        settle_references();
        return std::move(builder_).build(problems);
    }

private:
    std::optional<ObjectBuilder>& made(Object object) { return made_[match_.serial(object)]; }
    [[nodiscard]] bool is_copy(Object object) const {
        return match_.side_of(object) == Side::golden && !verdicts_.counterpart(object) && made_[match_.serial(object)];
    }

    void take_input() {
        for (const Object object : match_.topology(Side::other).objects()) {
            const bool holder_stays = !object.parent() || made(*object.parent());
            const auto stays = [&](Object each) { return verdicts_.counterpart(each).has_value(); };
            if (holder_stays &&
                (stays(object) || verdicts_.survives(object) || std::ranges::any_of(object.descendants(), stays))) {
                made(object) = builder_.object(object.index());
            } else {
                builder_.object(object.index()).remove();
                if (object.kind() == Kind::cpu) {
                    dropped_cpus_ |= object.cpus();
                }
            }
        }
    }

    /// A CPU stays only if all that went with it does.
    void find_cpus() {
        for (const Object cpu : match_.all(Kind::cpu).golden) {
            const auto shown_lost = [&](Kind kind) {
                const auto holder = enclosing(cpu, kind);
                return holder && !verdicts_.counterpart(*holder) && !verdicts_.survives(*holder);
            };
            if (const auto after = verdicts_.counterpart(cpu)) {
                cpu_numbers_.emplace(cpu.cpus().first(), after->cpus().first());
            } else if (verdicts_.survives(cpu) && !shown_lost(Kind::core) && !shown_lost(Kind::package)) {
                cpu_numbers_.emplace(cpu.cpus().first(), cpu.cpus().first());
                kept_cpus_ |= cpu.cpus();
            }
        }
    }

    /// Golden CPUs, by their numbers in the result.
    [[nodiscard]] CpuSet renumbered(const CpuSet& cpus) const {
        CpuSet result;
        for (const std::uint32_t cpu : cpus) {
            if (const auto found = cpu_numbers_.find(cpu); found != cpu_numbers_.end()) {
                result.add(found->second);
            }
        }
        return match_.all(Kind::cpu).golden.empty() ? cpus : result;
    }

    void keep_values(Object before) {
        const Object after = *verdicts_.counterpart(before);
        // The input hung it elsewhere for want of its real parent.
        if (before.parent() && is_copy(*before.parent()) && !kinds::cpu_tree.contains(before.kind()) &&
            !verdicts_.is_shown(before)) {
            made(before)->move_under(*made(*before.parent()));
        }
        for (const Object side : {before, after}) {
            for (const Slot& slot : slots_of(side)) {
                const Value* const old = value_of(before, slot.id);
                const Value* const now = value_of(after, slot.id);
                const bool name_taken = slot.id == AttributeId::alias && old != nullptr &&
                                        match_.topology(Side::other).find(std::get<std::string>(*old));
                if ((old != nullptr && now != nullptr && *old == *now) || name_taken ||
                    !verdicts_.keeps(before, spec_of(slot.id))) {
                    continue;
                }
                if (old != nullptr) {
                    made(before)->set_value(slot.id, *old);
                } else {
                    made(before)->unset(slot.id);
                }
            }
        }
    }

    /// The parent that a golden object has in the result. Ports that firmware hid with a card come back with it.
    std::optional<ObjectBuilder> holder_for(Object object) {
        const Object parent = *object.parent();
        if (kinds::cpu_tree.contains(object.kind())) {
            return builder_.machine();
        }
        if (!made(parent) && object.kind() == Kind::pci && !verdicts_.is_shown(parent)) {
            const auto namesake =
                is_invented(parent) ? match_.topology(Side::other).find(parent.selector()) : std::nullopt;
            if (namesake) {
                made(parent) = made(*namesake);
            } else {
                keep_object(parent);
            }
        }
        return made(parent);
    }

    /// How far the buses below a golden object's nearest bridge have shifted.
    [[nodiscard]] std::int64_t bus_shift(Object object) const {
        for (Object above = *object.parent(); !match_.flat_pci && kinds::pci_tree.contains(above.kind());
             above = *above.parent()) {
            if (const auto now = verdicts_.counterpart(above)) {
                const bool both_say = above.get(attr::secondary_bus) && now->get(attr::secondary_bus);
                return both_say ? nearest_bus(*now) - nearest_bus(above)
                                : (address_number(*now) >> 8 & 0xff) - (address_number(above) >> 8 & 0xff);
            }
        }
        return 0;
    }

    void keep_object(Object object) {
        const bool without_cpus = !object.cpus().empty() && renumbered(object.cpus()).empty();
        const auto holder = made(object) || without_cpus ? std::nullopt : holder_for(object);
        if (!holder) {
            return;
        }
        const ObjectBuilder copy = holder->add(object.kind());
        made(object) = copy;
        const std::int64_t shift = object.kind() == Kind::pci ? bus_shift(object) : 0;
        for (Slot slot : slots_of(object)) {
            if (auto* const address = std::get_if<PciAddress>(&slot.value)) {
                address->bus = static_cast<std::uint8_t>(address->bus + shift);
            } else if (slot.id == AttributeId::secondary_bus || slot.id == AttributeId::subordinate_bus) {
                slot.value = (std::get<std::uint64_t>(slot.value) + static_cast<std::uint64_t>(shift)) & 0xffU;
            } else if (slot.id == AttributeId::cpus || slot.id == AttributeId::local_cpus ||
                       slot.id == AttributeId::initiator_cpus) {
                slot.value = renumbered(std::get<CpuSet>(slot.value));
            }
            copy.set_value(slot.id, std::move(slot.value));
        }
        std::ranges::for_each(extras_of(object), [&](const Extra& extra) { copy.keep(extra); });
        if (object.kind() == Kind::unknown) {
            copy.name_element(element_name(object));
        }
    }

    void settle_cpu_sets() {
        if (kept_cpus_.empty() && dropped_cpus_.empty()) {
            return;
        }
        for (const Object after : match_.topology(Side::other).objects()) {
            const auto before = verdicts_.counterpart(after);
            if (made(after) && kinds::cpu_tree.contains(after.kind())) {
                // A cache that was left to one core is shared again, so the builder nests them all anew.
                made(after)->move_under(builder_.machine());
            }
            for (const Key<CpuSet> key : {attr::cpus, attr::local_cpus}) {
                if (const CpuSet* const cpus = made(after) ? after.get(key) : nullptr) {
                    const CpuSet* const earlier = before ? before->get(key) : nullptr;
                    made(after)->set(key,
                                     (*cpus - dropped_cpus_) | (earlier != nullptr ? *earlier & kept_cpus_ : CpuSet()));
                }
            }
        }
        const CpuSet offline = (offline_cpus_of(match_.topology(Side::other).machine()) - kept_cpus_) |
                               (offline_cpus_of(match_.topology(Side::golden).machine()) & dropped_cpus_);
        builder_.machine().unset(AttributeId::offline_cpus);
        builder_.machine().set(attr::offline_cpus, offline.empty() ? std::nullopt : std::optional(offline));
    }

    /// Every row must have a column for each node of the result.
    void settle_distances() {
        std::map<std::uint64_t, BothSides<std::optional<Object>>> nodes;
        for (const Side side : sides) {
            for (const Object node : match_.all(Kind::numa)[side]) {
                if (made(node) && node.get(attr::distances) != nullptr) {
                    nodes[*made(node)->find(attr::id)][side] = node;
                }
            }
        }
        const auto distance = [](const auto& from, const auto& to, Side side) {
            return from[side] && to[side] ? numa_distance(*from[side], *to[side]) : std::nullopt;
        };
        for (const auto& [id, from] : nodes) {
            const Side first =
                from.golden && rules_.hides(*from.golden, AttributeId::distances) ? Side::golden : Side::other;
            std::vector<std::uint64_t> row;
            for (const auto& [column, to] : nodes) {
                const auto known =
                    distance(from, to, first) ? distance(from, to, first) : distance(from, to, opposite(first));
                row.push_back(known.value_or(id == column ? 10 : 20));
            }
            made(from.other ? *from.other : *from.golden)->set(attr::distances, std::move(row));
        }
    }

    /// A lost device's name passes to the next one. If the lost one stays, they all keep their old names.
    void settle_names() {
        const auto is_named = [](Object object) {
            return kinds::named_by_os.contains(object.kind()) && object.get(attr::name);
        };
        KindSet clashing;
        for (const Object object : match_.topology(Side::golden).objects()) {
            if (is_named(object) && is_copy(object) && match_.topology(Side::other).find(*object.get(attr::name))) {
                clashing = clashing | KindSet{object.kind()};
            }
        }
        for (const Object object : match_.topology(Side::golden).objects()) {
            if (clashing.contains(object.kind()) && made(object)) {
                made(object)->set(attr::name, object.get(attr::name));
            }
        }
    }

    /// Selectors may mean other objects in the result, so each reference is made anew.
    void settle_references() {
        for (const Side side : sides) {
            for (const Object object : match_.topology(side).objects()) {
                for (const Slot& slot : (side == Side::other ? made(object).has_value() : is_copy(object))
                                            ? slots_of(object)
                                            : std::span<const Slot>()) {
                    if (is_reference(spec_of(slot.id))) {
                        refer_again(object, {slot.id});
                    }
                }
            }
        }
    }

    void refer_again(Object object, Key<std::string> key) {
        const ObjectBuilder from = *made(object);
        from.unset(key.id);
        for (const Object target : follow_all(object, key)) {
            if (!made(target) && is_link_end(target) && is_copy(object)) {
                keep_object(target);
            }
            if (made(target)) {
                from.refer(key, *made(target));
            } else if (!kinds::hardware.contains(object.kind()) || key.id == AttributeId::physical_function) {
                from.remove();
                if (object.kind() == Kind::row) {
                    // Its other rows have a column for this one.
                    from.parent()->remove();
                }
            }
        }
    }

    const Match& match_;
    const Rules& rules_;
    Verdicts verdicts_;
    Builder builder_;
    /// What each object of either side has become, by `Matching::serial`.
    std::vector<std::optional<ObjectBuilder>> made_;
    std::map<std::uint32_t, std::uint32_t> cpu_numbers_;
    CpuSet kept_cpus_;
    CpuSet dropped_cpus_;
};

/// The diff has no use for these pairs. Without them, the result would have both sides' copies.
void pair_the_uncompared(Match& match) {
    if (match.cores.golden.empty()) {
        for (const Kind kind : {Kind::cpu, Kind::package}) {
            Candidates(match, match.all(kind)).pair_by([](Object each) { return trait_of(each.get(attr::id)); });
        }
    }
    Candidates(match, match.all(Kind::group)).pair_by([&](Object group) {
        Trait shared = 0;
        for (const Object below : group.descendants()) {
            shared += below.kind() == Kind::cpu && match.paired(below) ? trait_of(match.identity(below)) : 0;
        }
        return shared != 0 ? std::optional(shared) : std::nullopt;
    });
    Candidates(match, match.all(Kind::dimm), is_empty_slot).pair_in_order();
}

std::vector<std::string> contradictions_in(const Problems& problems) {
    std::vector<std::string> found;
    for (Diagnostic& problem : problems.all()) {
        if (problem.severity == Severity::error) {
            found.push_back(std::move(problem.message));
        }
    }
    return found;
}

}  // namespace
}  // namespace diffing

Topology abi2::accept_changes(const Topology& golden, const Topology& other, const DiffOptions& options) {
    using namespace diffing;
    if (has_counters(golden) || has_counters(other)) {
        return accept_changes(without_counters(golden), without_counters(other), options);
    }
    if (sees(golden.machine(), Sight::bridges) && !sees(other.machine(), Sight::bridges) &&
        !golden.all(Kind::pci).empty()) {
        throw Error(
            ErrorCode::bad_request,
            "the input has no real PCI tree, so it cannot update a golden file that has one; write a new file instead");
    }
    Match match = match_of(golden, other);
    pair_the_uncompared(match);
    const Rules rules(options, match);
    Problems problems("");
    Topology merged = Merger(match, rules).merge(problems);

    Problems of_input("");
    std::ignore = Builder(other).build(of_input);
    const std::vector<std::string> known = contradictions_in(of_input);
    for (const std::string& contradiction : contradictions_in(problems)) {
        if (std::ranges::count(known, contradiction) == 0) {
            throw Error(
                ErrorCode::bad_request,
                "what was ignored or unread does not fit into the input, so the golden file is left as it was: " +
                    contradiction);
        }
    }
    return merged;
}

}  // namespace topofile
