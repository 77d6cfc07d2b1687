#include "diff/match/matching.hpp"

#include <algorithm>

namespace topofile::diffing {
namespace {

/// Objects by rising trait, and otherwise in the order given.
struct Sorted {
    std::vector<Trait> traits;
    std::vector<Object> objects;

    Sorted(std::span<const Object> given, const Candidates::TraitOf& trait_of) {
        std::vector<std::pair<Trait, std::size_t>> order;
        order.reserve(given.size());
        for (std::size_t index = 0; index < given.size(); ++index) {
            if (const auto trait = trait_of(given[index])) {
                order.emplace_back(*trait, index);
            }
        }
        std::sort(order.begin(), order.end());
        traits.reserve(order.size());
        objects.reserve(order.size());
        for (const auto& [trait, index] : order) {
            traits.push_back(trait);
            objects.push_back(given[index]);
        }
    }

    /// The objects with that trait. Moves `next` past them, so traits must be asked for in rising order.
    std::span<const Object> take(Trait trait, std::size_t& next) const {
        while (next < traits.size() && traits[next] < trait) {
            ++next;
        }
        const std::size_t first = next;
        while (next < traits.size() && traits[next] == trait) {
            ++next;
        }
        return std::span(objects).subspan(first, next - first);
    }
};

}  // namespace

Matching::Matching(const Topology& golden, const Topology& other)
    : topologies_{golden, other},
      objects_{golden.objects(), other.objects()},
      partners_(objects_.golden.size() + objects_.other.size(), alone) {
    pair(golden.machine(), other.machine());
}

BothSides<std::span<const Object>> Matching::all(Kind kind) const {
    return {topologies_.golden.all(kind), topologies_.other.all(kind)};
}

Side Matching::side_of(Object object) const {
    const bool golden = object.index() < objects_.golden.size() && objects_.golden[object.index()] == object;
    return golden ? Side::golden : Side::other;
}

std::uint32_t Matching::serial(Object object) const {
    return object.index() + (side_of(object) == Side::golden ? 0 : static_cast<std::uint32_t>(objects_.golden.size()));
}

std::uint32_t Matching::identity(Object object) const {
    const std::uint32_t own = serial(object);
    return std::min(own, partners_[own]);
}

void Matching::pair(Object golden, Object other) {
    partners_[serial(golden)] = serial(other);
    partners_[serial(other)] = serial(golden);
}

void Matching::unpair(Object object) {
    if (std::uint32_t& partner = partners_[serial(object)]; partner != alone) {
        partners_[partner] = alone;
        partner = alone;
    }
}

std::optional<Object> Matching::partner(Object object) const {
    const std::uint32_t found = partners_[serial(object)];
    if (found == alone) {
        return std::nullopt;
    }
    return found < objects_.golden.size() ? objects_.golden[found] : objects_.other[found - objects_.golden.size()];
}

bool Matching::paired_below(Object object) const {
    return std::ranges::any_of(object.descendants(), [&](Object each) { return paired(each); });
}

Candidates::Candidates(Matching& matching, BothSides<Group> objects, const std::function<bool(Object)>& keep)
    : matching_(matching) {
    for (const Side side : sides) {
        for (const Object object : objects[side]) {
            if (!matching.paired(object) && (!keep || keep(object))) {
                left_[side].push_back(object);
            }
        }
    }
}

void Candidates::pair_up(Group golden, Group other) const {
    for (std::size_t index = 0; index < std::min(golden.size(), other.size()); ++index) {
        matching_.pair(golden[index], other[index]);
    }
}

void Candidates::pair_by(const TraitOf& trait) {
    // Most machines match, and then nothing needs sorting.
    const auto alike = [&](Object golden, Object other) {
        const auto own = trait(golden);
        return own && own == trait(other);
    };
    if (std::ranges::equal(left_.golden, left_.other, alike)) {
        pair_up(left_.golden, left_.other);
        left_ = {};
        return;
    }
    pair_within(trait, [&](Group golden, Group other) { pair_up(golden, other); });
}

void Candidates::pair_evenly_by(const TraitOf& trait) {
    pair_within(trait, [&](Group golden, Group other) {
        if (golden.size() == other.size()) {
            pair_up(golden, other);
        }
    });
}

void Candidates::pair_in_order() {
    pair_by([](Object) { return Trait{}; });
}

void Candidates::pair_within(const TraitOf& trait, const std::function<void(Group, Group)>& choose) {
    if (left_.golden.empty() || left_.other.empty()) {
        return;
    }
    const Sorted golden(left_.golden, trait);
    const Sorted other(left_.other, trait);
    BothSides<std::size_t> next{};
    while (next.golden < golden.traits.size()) {
        const Trait shared = golden.traits[next.golden];
        const Group golden_group = golden.take(shared, next.golden);
        if (const Group other_group = other.take(shared, next.other); !other_group.empty()) {
            choose(golden_group, other_group);
        }
    }
    for (const Side side : sides) {
        std::erase_if(left_[side], [&](Object object) { return matching_.paired(object); });
    }
}

}  // namespace topofile::diffing
