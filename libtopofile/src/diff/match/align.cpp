#include "diff/match/align.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "diff/match/clues.hpp"
#include "diff/match/in_order.hpp"
#include "diff/match/locality.hpp"

namespace topofile::diffing {
namespace {

using Group = Candidates::Group;

/// A trait of the values that an object and everything below it have, if they have any.
std::optional<Trait> marks_in(Object object, std::initializer_list<Key<std::string>> keys) {
    std::optional<Trait> marks;
    const auto add = [&](Object each) {
        for (const Key<std::string> key : keys) {
            if (const auto text = each.get(key)) {
                marks = marks.value_or(0) + trait_of(*text);
            }
        }
    };
    add(object);
    std::ranges::for_each(object.descendants(), add);
    return marks;
}

class Aligner : public Candidates {
public:
    Aligner(Match& match, BothSides<Group> objects, const Likeness& likeness)
        : Candidates(match, objects), match_(match), objects_(objects), likeness_(likeness) {
        // Locality that one side lacks altogether would only keep counterparts apart.
        const auto known = [&](Object object) { return locality(object) != 0; };
        located_ = std::ranges::any_of(objects.golden, known) && std::ranges::any_of(objects.other, known);
    }

    [[nodiscard]] bool addresses_agree() const {
        return std::ranges::equal(objects_.golden, objects_.other, {}, address_number, address_number);
    }

    Trait locality(Object object) {
        const auto [known, fresh] = localities_.try_emplace(match_.serial(object));
        if (fresh) {
            // A host bridge may know its place only through its functions.
            const auto below = std::ranges::find(object.children(), Kind::pci, &Object::kind);
            known->second = locality_of(match_, below == object.children().end() ? object : *below);
        }
        return located_ ? known->second : 0;
    }

    /// Where the object should be on the other side, if it shifted like its nearest neighbour that has a partner.
    [[nodiscard]] std::int64_t expected(Object object) const {
        const std::int64_t own = address_number(object);
        if (match_.side_of(object) == Side::other || shifts_.empty()) {
            return own;
        }
        auto nearest = std::ranges::lower_bound(shifts_, own, {}, &Shift::from);
        if (nearest == shifts_.end() ||
            (nearest != shifts_.begin() && own - (nearest - 1)->from <= nearest->from - own)) {
            --nearest;
        }
        return own + nearest->by;
    }

    void learn_shifts() {
        shifts_.clear();
        landings_.clear();
        for (const Object object : objects_.golden) {
            if (const auto partner = match_.partner(object)) {
                shifts_.push_back({address_number(object), address_number(*partner) - address_number(object)});
                landings_.push_back(address_number(*partner));
            }
        }
        std::ranges::sort(landings_);
    }

    void pair_by_serials() {
        pair_evenly_by([&](Object each) {
            return trait_if_known(marks_in(each, {attr::serial, attr::guid, attr::uuid}), likeness_.sort(each));
        });
    }

    /// Pairs the groups of one sort and `scope` that are complete and have shifted as a block, or not at all.
    void pair_blocks(const ClueScope& scope) {
        pair_within([&](Object each) { return trait_of(scope(each), likeness_.sort(each)); },
                    [&](Group golden, Group other) {
                        const std::int64_t shift = address_number(other.front()) - address_number(golden.front());
                        const auto shifted = [&](Object each) { return address_number(each) + shift; };
                        if (std::ranges::equal(golden, other, {}, shifted, address_number)) {
                            pair_up(golden, other);
                        }
                    });
    }

    /// Renumbering keeps the order. So complete groups are paired in order, if each then sits on its bridge as before.
    void pair_where_all_stayed() {
        const auto seat = [](Object each) {
            const Object parent = *each.parent();
            return parent.kind() == Kind::pci ? parent.children().size() : 0;
        };
        pair_within([&](Object each) { return trait_of(locality(each), likeness_.sort(each)); },
                    [&](Group golden, Group other) {
                        if (std::ranges::equal(golden, other, {}, seat, seat)) {
                            pair_up(golden, other);
                        }
                    });
    }

    /// Pairs complete groups of one sort and locality in order, if no other order would make more shapes agree.
    /// After uneven renumbering, that is surer than an address that happens to fit.
    void pair_where_order_fits() {
        pair_within([&](Object each) { return trait_of(locality(each), likeness_.sort(each)); },
                    [&](Group golden, Group other) {
                        if (golden.size() == other.size()) {
                            pair_keeping_order(golden, other);
                        }
                    });
        learn_shifts();
    }

    /// The same for all that is left of one locality, complete or not, where the addresses cannot be trusted.
    void pair_unevenly_renumbered() {
        pair_within([&](Object each) { return locality(each); },
                    [&](Group golden, Group other) {
                        if (unevenly_renumbered(golden, other)) {
                            pair_keeping_order(golden, other);
                        }
                    });
        learn_shifts();
    }

    /// Spares the search for names where nothing is left to pair.
    void pair_by_names(decltype(by_firmware_names)& names, const ClueScope& scope) {
        if (!left(Side::golden).empty() && !left(Side::other).empty()) {
            pair_by(names(match_, objects_, scope));
            learn_shifts();
        }
    }

    /// The passes that are sure enough for anything. After renumbering, a block that shifted as one precedes serial
    /// numbers, so that a card which moved does not take its old bridge along.
    void pair_surely() {
        if (addresses_agree()) {
            pair_by_serials();
        }
        pair_blocks([&](Object each) { return locality(each); });
        pair_by_serials();
        pair_by_names(by_firmware_names, likeness_.sort);
        learn_shifts();
    }

    /// False if the buses were renumbered so unevenly that an address that fits would do so by chance.
    [[nodiscard]] bool shifts_hold() const {
        std::unordered_set<Trait> places;
        for (const Object each : left(Side::other)) {
            places.insert(place(each));
        }
        const auto fitting =
            std::ranges::count_if(left(Side::golden), [&](Object each) { return places.contains(place(each)); });
        return 3 * static_cast<std::size_t>(fitting) >=
               2 * std::min(left(Side::golden).size(), left(Side::other).size());
    }

    [[nodiscard]] Trait place(Object object) const { return trait_of(likeness_.sort(object), expected(object)); }

    /// Keeps the order, and leaves out of the longer group those that lie furthest from any of the shorter.
    void pair_nearest_by(const TraitOf& trait) {
        learn_shifts();
        pair_within(trait, [&](Group golden, Group other) {
            const auto gap = [&](Object first, Object second) { return std::abs(expected(first) - expected(second)); };
            while (!golden.empty() && !other.empty()) {
                Group& longer = golden.size() > other.size() ? golden : other;
                const Object wanted = (golden.size() > other.size() ? other : golden).front();
                if (golden.size() != other.size() && gap(longer[1], wanted) < gap(longer[0], wanted)) {
                    longer = longer.subspan(1);
                    continue;
                }
                match_.pair(golden.front(), other.front());
                golden = golden.subspan(1);
                other = other.subspan(1);
            }
        });
    }

private:
    struct Shift {
        std::int64_t from;
        std::int64_t by;
    };

    /// How many objects with a partner come before it on its side.
    [[nodiscard]] std::int64_t paired_before(Object object) const {
        const std::int64_t own = address_number(object);
        return match_.side_of(object) == Side::golden
                   ? std::ranges::lower_bound(shifts_, own, {}, &Shift::from) - shifts_.begin()
                   : std::ranges::lower_bound(landings_, own) - landings_.begin();
    }

    /// True if each side has one of some sort that has no counterpart where the shifts would put it.
    [[nodiscard]] bool unevenly_renumbered(Group golden, Group other) const {
        const auto strays = [&](Group own, Group opposite) {
            const auto spot = [&](Object each) { return trait_of(expected(each), paired_before(each)); };
            std::unordered_set<Trait> spots;
            std::ranges::transform(opposite, std::inserter(spots, spots.end()), spot);
            std::unordered_set<Trait> sorts;
            for (const Object each : own) {
                if (!spots.contains(spot(each))) {
                    sorts.insert(likeness_.sort(each));
                }
            }
            return sorts;
        };
        const std::unordered_set<Trait> golden_strays = strays(golden, other);
        return std::ranges::any_of(strays(other, golden), [&](Trait sort) { return golden_strays.contains(sort); });
    }

    /// Does nothing if another order would make more shapes agree, and leaves unlike sorts to later passes.
    void pair_keeping_order(Group golden, Group other) {
        const auto pairs = best_pairs_in_order({golden, other}, [&](Object before, Object after) {
            return Misfit{likeness_.sort(before) == likeness_.sort(after) ? 0 : 1,
                          likeness_.shape(before) == likeness_.shape(after) ? 0 : 1,
                          paired_before(before) == paired_before(after) ? 0 : 1,
                          std::abs(expected(before) - expected(after))};
        });
        std::unordered_map<Trait, BothSides<std::size_t>> unanswered;
        std::ranges::for_each(golden, [&](Object each) { ++unanswered[likeness_.shape(each)].golden; });
        std::ranges::for_each(other, [&](Object each) { ++unanswered[likeness_.shape(each)].other; });
        for (const BothSides<Object>& pair : pairs) {
            if (const Trait shape = likeness_.shape(pair.golden); shape == likeness_.shape(pair.other)) {
                --unanswered[shape].golden;
                --unanswered[shape].other;
            }
        }
        if (std::ranges::any_of(unanswered,
                                [](const auto& each) { return each.second.golden > 0 && each.second.other > 0; })) {
            return;
        }
        for (const BothSides<Object>& pair : pairs) {
            if (likeness_.sort(pair.golden) == likeness_.sort(pair.other)) {
                match_.pair(pair.golden, pair.other);
            }
        }
    }

    Match& match_;
    BothSides<Group> objects_;
    const Likeness& likeness_;
    bool located_ = true;
    std::vector<Shift> shifts_;
    /// The addresses that those shifts lead to, sorted.
    std::vector<std::int64_t> landings_;
    std::unordered_map<std::uint32_t, Trait> localities_;
};

}  // namespace

// Each pass sees only what those before it left. So evidence that cannot be there by chance comes first, and guesses
// come last. Every pair also teaches how the buses shifted, which makes the later guesses better.
void align_host_bridges(Match& match, BothSides<Group> bridges, const Likeness& likeness) {
    Aligner left(match, bridges, likeness);
    const auto locality = [&](Object bridge) { return left.locality(bridge); };
    // Nothing was renumbered: the usual case. It precedes serial numbers, which follow a card into another slot.
    if (left.addresses_agree()) {
        left.pair_by(
            [&](Object bridge) { return trait_of(locality(bridge), likeness.sort(bridge), left.expected(bridge)); });
    }
    left.pair_surely();
    // A slot's name also pairs a bridge whose ports changed, as when firmware hid the port of a lost card.
    left.pair_by_names(by_firmware_names, locality);
    // Where none is lost, order is enough. It precedes OS names, which one boot may deal out otherwise.
    left.pair_where_order_fits();
    // One is lost. A gap in the OS's names shows which, and failing that the order that fits best.
    left.pair_by_names(by_lasting_os_names, locality);
    left.pair_unevenly_renumbered();

    // Within one node, give up one likeness at a time: the address, then the cards below, then the ports.
    left.pair_by(
        [&](Object bridge) { return trait_of(locality(bridge), likeness.shape(bridge), left.expected(bridge)); });
    left.pair_evenly_by([&](Object bridge) { return trait_of(locality(bridge), likeness.shape(bridge)); });
    left.pair_evenly_by([&](Object bridge) { return trait_of(locality(bridge), likeness.sort(bridge)); });
    left.pair_by([&](Object bridge) { return trait_of(locality(bridge), left.expected(bridge)); });
    left.pair_evenly_by(locality);
    // Twins in unequal numbers, with no evidence left: the one furthest from any address that fits is the lost one.
    left.pair_nearest_by([&](Object bridge) { return trait_of(locality(bridge), likeness.sort(bridge)); });

    // Only now may a bridge have changed its node, as it does when the NUMA layout changes.
    left.pair_by([&](Object bridge) { return left.place(bridge); });
    left.pair_by([&](Object bridge) { return trait_of(left.expected(bridge)); });
    left.pair_evenly_by(likeness.shape);
    // Any partner is better than none, which would report every card below as moved.
    left.pair_nearest_by(locality);
    left.pair_nearest_by(likeness.sort);
}

void align_functions(Match& match, BothSides<Group> functions, const Likeness& likeness) {
    Aligner left(match, functions, likeness);
    const auto place = [&](Object function) { return left.place(function); };
    const auto local_sort = [&](Object function) { return trait_of(left.locality(function), likeness.sort(function)); };
    // With the same addresses on both sides, twins that swapped places are no change, as on a sibling machine.
    if (left.addresses_agree()) {
        left.pair_by(place);
    }
    // Otherwise a serial number beats a block of addresses: it is the card itself that is being followed.
    left.pair_by_serials();
    left.pair_surely();
    // If all of a product kept their distances, one that changed its node has moved.
    left.pair_blocks([](Object) { return Trait{}; });
    if (match.neither_sees(Sight::bridges) && functions.golden.size() == functions.other.size()) {
        left.pair_where_all_stayed();
    }
    left.learn_shifts();
    // An address that fits is evidence only where the buses shifted evenly. The same node is preferred, not needed.
    if (left.shifts_hold()) {
        left.pair_by([&](Object function) { return trait_of(left.locality(function), place(function)); });
        left.pair_by(place);
    }
    // A node that has as many of a product as before has lost none, wherever they hang now.
    left.pair_evenly_by([&](Object function) { return trait_of(left.locality(function), likeness.shape(function)); });
    left.pair_evenly_by(local_sort);
    if (!left.shifts_hold()) {
        // OS names may have closed the gap too, but nothing better is left.
        left.pair_evenly_by(
            [&](Object function) { return trait_if_known(marks_in(function, {attr::name}), local_sort(function)); });
    }
    // What is left has moved, within its node or else across the machine, or is the one that came or went.
    left.pair_nearest_by(local_sort);
    left.pair_nearest_by(likeness.sort);
}

void align_replacements(Match& match, BothSides<Group> functions, const Likeness& likeness) {
    Aligner left(match, functions, likeness);
    const auto local_sort = [&](Object function) {
        const bool counts = role_of(function) != Role::other && !is_link_end(function);
        return counts ? std::optional(trait_of(left.locality(function), likeness.sort(function))) : std::nullopt;
    };
    left.learn_shifts();
    left.pair_by([&](Object function) { return trait_of(left.expected(function)); });
    // A node that lost one NIC and gained another had it exchanged, however the buses are numbered.
    if (match.same_source()) {
        left.pair_nearest_by(local_sort);
    }
}

}  // namespace topofile::diffing
