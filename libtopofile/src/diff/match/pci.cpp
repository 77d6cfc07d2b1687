#include <algorithm>
#include <map>

#include "diff/match/align.hpp"
#include "diff/match/locality.hpp"
#include "diff/match/match.hpp"
#include "model/describe.hpp"
#include "model/pcie_link.hpp"
#include "model/selector.hpp"

// Host bridges are paired first. Below them, device and function numbers say where a thing hangs, and no renumbering
// of buses changes those. What is left over has moved, been replaced, come or gone.
namespace topofile::diffing {
namespace {

Trait device_and_function(Object function) { return address_number(function) & 0xff; }

/// Also tells apart functions on several buses below one parent: virtual ones, or those whose bridges were left out.
Trait place_of(Object function) {
    const Object parent = *function.parent();
    const auto first_bus = parent.get(parent.kind() == Kind::host_bridge ? attr::bus : attr::secondary_bus);
    const std::uint64_t bus = function.get(attr::address)->bus;
    return trait_of(bus - first_bus.value_or(bus), device_and_function(function));
}

class PciMatcher {
public:
    explicit PciMatcher(Match& match) : match_(match), shapes_(match.size()) {
        const auto has_ids = [](Object function) {
            return is_bridge(function) || function.get(attr::pci_device) || is_stand_in(function);
        };
        for (const Side side : sides) {
            ids_known_ = ids_known_ && std::ranges::all_of(match.all(Kind::pci)[side], has_ids);
        }
        for (const Side side : sides) {
            measure(match.topology(side).machine());
        }
    }

    void match_trees() {
        const auto bridges =
            gather(Kind::host_bridge, [](Object each) { return each.parent()->kind() == Kind::machine; });
        align_host_bridges(match_, {bridges.golden, bridges.other},
                           {.sort = [&](Object bridge) { return ports_of(bridge); },
                            .shape = [&](Object bridge) { return shape(bridge).value_or(0); }});
        descend_from(bridges.golden);

        // A switch that holds several cards moves as one thing.
        const auto switches = gather(
            Kind::pci, [](Object each) { return is_switch(each) && cards_among(endpoints_in(each)).size() > 1; });
        align_functions(match_, {switches.golden, switches.other},
                        {.sort = [&](Object each) { return product(each); },
                         .shape = [&](Object each) { return shape(each).value_or(0); }});
        descend_from(switches.golden);
    }

    /// Renumbering keeps the order. If that makes the trees equal, no address that fits by chance may say otherwise.
    bool match_if_only_renumbered() {
        const auto functions = gather(Kind::pci, {});
        const auto alike = [&](Object before, Object after) {
            return product(before) == product(after) && locality_of(match_, before) == locality_of(match_, after);
        };
        if (!std::ranges::equal(functions.golden, functions.other, alike)) {
            return false;
        }
        Candidates(match_, {functions.golden, functions.other}).pair_in_order();
        const bool equal =
            std::ranges::none_of(functions.golden, [&](Object each) { return hangs_elsewhere(match_, each); });
        if (!equal) {
            std::ranges::for_each(functions.golden, [&](Object each) { match_.unpair(each); });
        }
        return equal;
    }

    /// After renumbering, twins are told apart by how far their buses lie from that of their switch. The switches
    /// themselves are paired for good only later, by their cards.
    void match_cards_by_invented_switches() {
        const auto switches = gather(Kind::pci, [](Object each) { return is_invented(each); });
        const auto sort = [&](Object each) { return trait_of(product(each), bridges_above(each).size()); };
        align_functions(match_, {switches.golden, switches.other}, {.sort = sort, .shape = sort});
        const auto seat = [&](Object card) {
            return trait_of(product(card), address_number(card) - address_number(*card.parent()));
        };
        for (const Object before : switches.golden) {
            if (const auto after = match_.partner(before)) {
                Candidates cards(match_, {before.children(), after->children()}, is_endpoint);

                cards.pair_by(seat);
                // Unless one side is used up, the fits may be by chance.
                if (!cards.left(Side::golden).empty() && !cards.left(Side::other).empty()) {
                    std::ranges::for_each(children_of_kind(before, Kind::pci), [&](Object card) {
                        if (is_endpoint(card)) {
                            match_.unpair(card);
                        }
                    });
                }
            }
        }
        std::ranges::for_each(switches.golden, [&](Object each) { match_.unpair(each); });
    }

    void match_endpoints_anywhere() {
        // Links that still name a GPU do not make up for its loss, unless the golden file lists only some GPUs too.
        const bool partial = std::ranges::any_of(match_.all(Kind::pci).golden, is_unlisted_gpu);
        // A stand-in is no particular card, so only another can be its partner.
        Candidates stand_ins(match_, match_.all(Kind::pci), is_stand_in);
        stand_ins.pair_by([](Object each) {
            return trait_of(role_of(each), std::string_view(os_names(each).empty() ? "" : os_names(each).front()));
        });
        stand_ins.pair_by([](Object each) { return trait_of(role_of(each)); });
        const auto endpoints = gather(Kind::pci, [&](Object each) {
            return is_endpoint(each) && !is_stand_in(each) && (match_.flat_pci || !is_virtual_function(each)) &&
                   (partial || !is_unlisted_gpu(each));
        });
        const auto sort = [&](Object each) { return trait_of(product(each), each.get(attr::address)->function); };
        align_functions(match_, {endpoints.golden, endpoints.other}, {.sort = sort, .shape = sort});
        descend_from(endpoints.golden);

        // Another product in the same place has replaced the old one.
        if (match_.flat_pci) {
            const auto role = [](Object each) { return trait_of(role_of(each), each.get(attr::address)->function); };
            align_replacements(match_, {endpoints.golden, endpoints.other}, {.sort = role, .shape = role});
            return;
        }
        Candidates(match_, {endpoints.golden, endpoints.other}).pair_by([&](Object each) {
            return trait_of(match_.identity(*each.parent()), device_and_function(each));
        });
    }

private:
    [[nodiscard]] Trait product(Object function) const {
        if (ids_known_) {
            return trait_of(function.get(attr::pci_vendor), function.get(attr::pci_device));
        }
        return static_cast<Trait>(role_of(function));
    }

    [[nodiscard]] std::optional<Trait> shape(Object object) const { return shapes_[match_.serial(object)]; }

    /// Works out the shapes in and below an object, from what both sides would list.
    void measure(Object object) {
        std::optional<Trait> below;
        for (const Object child : object.children()) {
            if (kinds::pci_tree.contains(child.kind())) {
                measure(child);
                if (const auto own = shape(child)) {
                    below = below.value_or(0) + trait_of(*own, device_and_function(child));
                }
            }
        }
        if (object.kind() != Kind::pci) {
            shapes_[match_.serial(object)] = below;
        } else if (below || counts_for_shape(object)) {
            shapes_[match_.serial(object)] = trait_of(product(object), below);
        }
    }

    [[nodiscard]] bool counts_for_shape(Object function) const {
        const auto main_role = [](Role role) { return role == Role::gpu || role == Role::nic || role == Role::drive; };
        return !is_virtual_function(function) && (match_.both_see(Sight::all_devices) || main_role(role_of(function)));
    }

    [[nodiscard]] Trait ports_of(Object bridge) const {
        Trait ports = 0;
        for (const Object child : bridge.children()) {
            if (child.kind() == Kind::pci && shape(child)) {
                ports += trait_of(product(child), device_and_function(child));
            }
        }
        return ports;
    }

    /// The objects of a kind that have no partner yet, in address order.
    [[nodiscard]] BothSides<std::vector<Object>> gather(Kind kind, const std::function<bool(Object)>& keep) const {
        const Candidates candidates(match_, match_.all(kind), keep);
        BothSides<std::vector<Object>> objects{candidates.left(Side::golden), candidates.left(Side::other)};
        for (const Side side : sides) {
            std::ranges::stable_sort(objects[side], {}, address_number);
        }
        return objects;
    }

    void descend_from(std::span<const Object> golden) {
        for (const Object object : golden) {
            const auto partner = match_.partner(object);
            if (partner && kinds::pci_tree.contains(object.kind())) {
                match_children(object, *partner);
                descend_from(object.children());
            }
        }
    }

    void match_children(Object before, Object after) {
        const BothSides<Candidates::Group> children{before.children(), after.children()};
        Candidates(match_, children, [](Object each) { return each.kind() == Kind::host_bridge; }).pair_in_order();

        Candidates functions(match_, children, [](Object each) { return each.kind() == Kind::pci; });
        functions.pair_by([&](Object each) { return trait_of(place_of(each), product(each)); });
        functions.pair_evenly_by([&](Object each) { return trait_of(device_and_function(each), product(each)); });
        // Hypervisors hand out device numbers anew. A port with another number, though, is another slot.
        functions.pair_evenly_by(
            [&](Object each) { return is_endpoint(each) ? std::optional(product(each)) : std::nullopt; });
        functions.pair_by([](Object each) { return is_bridge(each) ? std::optional(place_of(each)) : std::nullopt; });
    }

    Match& match_;
    bool ids_known_ = true;
    /// By `Matching::serial`; nothing for what one side might not list.
    std::vector<std::optional<Trait>> shapes_;
};

bool lacks_real_bridges(const Match& match, Side side) {
    const auto has_bridges = [&](Side each) {
        return std::ranges::any_of(match.all(Kind::pci)[each],
                                   [](Object function) { return function.parent()->kind() == Kind::pci; });
    };
    return !match.sees(side, Sight::bridges) ||
           (!match.sees(side, Sight::all_devices) && !has_bridges(side) && has_bridges(opposite(side)));
}

/// True if the opposite side has a function at each of this one's addresses, so that nothing seems renumbered.
bool keeps_its_addresses(const Match& match, Side side) {
    return std::ranges::all_of(match.all(Kind::pci)[side], [&](Object each) {
        return find_pci(match.topology(opposite(side)).machine(), *each.get(attr::address)).has_value();
    });
}

Object paired_ancestor(const Match& match, Object object) {
    do {
        object = *object.parent();
    } while (!match.paired(object));
    return object;
}

}  // namespace

void match_pci(Match& match) {
    match.flat_pci = lacks_real_bridges(match, Side::golden) || lacks_real_bridges(match, Side::other);
    const bool has_invented_switches = match.neither_sees(Sight::bridges) &&
                                       !match.sees(Side::golden, Sight::own_gaps) &&
                                       !match.sees(Side::other, Sight::own_gaps);
    PciMatcher matcher(match);
    if (!match.flat_pci) {
        matcher.match_trees();
    } else if (has_invented_switches) {
        if (keeps_its_addresses(match, Side::golden) || keeps_its_addresses(match, Side::other)) {
            match_emptied_switches(match);
        } else if (!matcher.match_if_only_renumbered()) {
            matcher.match_cards_by_invented_switches();
        }
    }

    matcher.match_endpoints_anywhere();
    if (has_invented_switches) {
        match_invented_switches(match);
    }
}

bool hangs_elsewhere(const Match& match, Object function) {
    const Object partner = *match.partner(function);
    const BothSides<Object> parents{*function.parent(), *partner.parent()};
    const auto stayed = [](Object one, Object other) { return address_number(one) == address_number(other); };
    if (match.partner(parents.golden) == parents.other ||
        (stayed(function, partner) && stayed(parents.golden, parents.other))) {
        return false;
    }
    // Which port of a dead switch a card is on, a report cannot tell.
    if (stayed(function, partner) && (is_dead(parents.golden) || is_dead(parents.other))) {
        return false;
    }
    if (match.flat_pci) {
        if (is_reported(function) || is_reported(partner)) {
            return false;
        }
        return match.neither_sees(Sight::bridges) && !is_link_end(function) && !is_link_end(partner) &&
               (parents.golden.kind() == Kind::pci || parents.other.kind() == Kind::pci);
    }
    // hwloc hangs a function from a host bridge of its own making when it cannot read the bridge above.
    const auto adrift = [&](Side side) {
        return !match.sees(side, Sight::all_devices) && parents[side].kind() == Kind::host_bridge;
    };
    if (address_number(function) == address_number(partner) && std::ranges::any_of(sides, adrift)) {
        return false;
    }
    if (match.both_see(Sight::all_devices) ||
        match.partner(paired_ancestor(match, function)) != paired_ancestor(match, partner)) {
        return true;
    }
    // Only the bridges in between differ, and another tool may have left some out.
    const auto skips_bridges = [&](Side side) {
        return !match.sees(side, Sight::all_devices) && match.paired(parents[side]);
    };
    return std::ranges::none_of(sides, skips_bridges) &&
           (address_number(function) != address_number(partner) ||
            match.partner(*parents.golden.parent()) == parents.other.parent());
}

}  // namespace topofile::diffing
