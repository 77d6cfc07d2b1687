#include <algorithm>

#include "diff/match/locality.hpp"
#include "diff/match/match.hpp"
#include "model/selector.hpp"
#include "model/versions.hpp"

namespace topofile::diffing {
namespace {

Trait identities_of(const Match& match, const std::vector<Object>& objects) {
    Trait all = 0;
    for (const Object object : objects) {
        all += trait_of(match.identity(function_of(object)));
    }
    return all;
}

std::optional<Trait> referent(const Match& match, Object object, Key<std::string> reference) {
    const auto found = follow(object, reference);
    return found ? std::optional<Trait>(match.identity(*found)) : std::nullopt;
}

constexpr KindSet found_by_parent = kinds::attached | KindSet{Kind::cgroup, Kind::misc, Kind::matrix};

/// OS names are handed out in probe order, so what a device is counts for more than what it is called.
void match_attached(Match& match, Object before, Object after) {
    Candidates devices(match, {before.children(), after.children()},
                       [&](Object child) { return found_by_parent.contains(child.kind()); });
    const bool transports_known = reader_version_of(before) > 0 && reader_version_of(after) > 0;
    const auto remote = [&](Object each) { return transports_known && is_remote_disk(each); };
    const auto sort = [&](Object each) {
        // A DRM card and its render node differ only in their names' first letters.
        const auto name = each.kind() == Kind::drm ? each.get(attr::name).value_or("").substr(0, 1) : "";
        return trait_of(each.kind(), each.get(attr::runtime), each.get(attr::level), name, remote(each));
    };
    const auto product = [&](Object each) {
        return trait_of(sort(each), each.get(attr::id), each.get(attr::port_number), each.get(attr::model),
                        each.get(attr::size));
    };
    devices.pair_by([&](Object each) { return trait_of(product(each), each.get(attr::name), each.get(attr::serial)); });
    devices.pair_by([&](Object each) { return trait_if_known(each.get(attr::serial), product(each)); });
    devices.pair_by([&](Object each) { return trait_of(product(each), each.get(attr::name)); });
    devices.pair_evenly_by(product);
    devices.pair_by([&](Object each) { return trait_if_known(each.get(attr::name), each.kind(), remote(each)); });
    // Another tool's leftovers may be devices that the other side never lists.
    if (match.both_see(Sight::all_devices)) {
        devices.pair_by(product);
        devices.pair_by(sort);
    } else if (before.kind() != Kind::machine) {
        devices.pair_evenly_by(sort);
    }
}

/// Goes through the holders that have a partner by now, and are not `done`.
void match_attached(Match& match, std::vector<bool>& done) {
    for (const Object object : match.topology(Side::golden).objects()) {
        const auto partner = found_by_parent.contains(object.kind()) ? match.partner(*object.parent()) : std::nullopt;
        if (partner && !done[object.parent()->index()]) {
            done[object.parent()->index()] = true;
            match_attached(match, *object.parent(), *partner);
        }
    }
}

void match_cxl(Match& match) {
    Candidates windows(match, match.all(Kind::cxl_window));
    const auto routes = [&](Object window) { return identities_of(match, follow_all(window, attr::routes_to)); };
    windows.pair_by([&](Object window) { return trait_of(routes(window), window.get(attr::size)); });
    windows.pair_by(routes);
    windows.pair_in_order();

    Candidates regions(match, match.all(Kind::cxl_region));
    const auto cards = [&](Object region) { return identities_of(match, cards_of_region(region)); };
    const auto first_surviving_card = [&](Object region) {
        std::optional<Trait> first;
        for (const Object card : cards_of_region(region)) {
            if (match.paired(card)) {
                first = std::min<Trait>(first.value_or(UINT64_MAX), match.identity(card));
            }
        }
        return first;
    };
    regions.pair_by([&](Object each) { return trait_of(cards(each), each.get(attr::mode), each.get(attr::size)); });
    regions.pair_by([&](Object each) { return trait_of(cards(each), each.get(attr::mode)); });
    regions.pair_by(cards);
    regions.pair_by(first_surviving_card);
    regions.pair_by(
        [&](Object each) { return trait_if_known(referent(match, each, attr::window), each.get(attr::mode)); });
}

/// The nodes without CPUs, and those whose CPUs all went offline.
void match_memory_nodes(Match& match) {
    const auto by_rising_index = [](Object first, Object second) { return first.index() < second.index(); };
    Candidates nodes(match, match.all(Kind::numa), [&](Object node) {
        return !std::ranges::binary_search(match.redrawn_nodes[match.side_of(node)], node, by_rising_index);
    });
    const auto without_cpus = [](Object node, Trait trait) {
        return node.cpus().empty() ? std::optional(trait) : std::nullopt;
    };
    const auto sort = [&](Object node) { return trait_of(node.get(attr::memory_kind), locality_of(match, node)); };
    nodes.pair_evenly_by([&](Object node) {
        const std::vector<Object> cards = follow_all(node, attr::backed_by);
        return cards.empty() ? std::nullopt : std::optional(identities_of(match, cards));
    });
    nodes.pair_by([&](Object node) { return match.follows_gpu(node) ? node.get(attr::id) : std::nullopt; });
    nodes.pair_evenly_by([&](Object node) { return without_cpus(node, trait_of(sort(node), node.get(attr::memory))); });
    nodes.pair_evenly_by([&](Object node) { return without_cpus(node, sort(node)); });
    // A lost socket's node number may now be that of a CXL region.
    nodes.pair_within([](Object node) { return node.get(attr::id); },
                      [&](Candidates::Group golden, Candidates::Group other) {
                          const bool both_without = golden.front().cpus().empty() && other.front().cpus().empty();
                          if (both_without || !differ_in(AttributeId::memory_kind, golden.front(), other.front())) {
                              nodes.pair_up(golden, other);
                          }
                      });
    if (match.both_see(Sight::processors)) {
        nodes.pair_evenly_by([&](Object node) { return without_cpus(node, 0); });
    }
}

/// A capture that did not read CXL has no regions, and hangs their DAX devices from the machine.
void match_dax_without_regions(Match& match) {
    const auto lacks_regions = [&](Side side) { return is_unread(match.topology(side).machine(), "cxl"); };
    if (lacks_regions(Side::golden) == lacks_regions(Side::other)) {
        return;
    }
    Candidates devices(match, match.all(Kind::dax));
    devices.pair_by([](Object each) { return trait_of(each.get(attr::size), each.get(attr::name)); });
    devices.pair_by([](Object each) { return trait_of(each.get(attr::size)); });
    devices.pair_by([](Object each) { return trait_if_known(each.get(attr::name)); });
}

void match_modules(Match& match) {
    Candidates modules(match, match.all(Kind::dimm));
    const auto slot = [](Object module) { return trait_of(module.get(attr::slot), module.get(attr::bank)); };
    modules.pair_evenly_by(slot);
    modules.pair_by([&](Object module) { return trait_if_known(module.get(attr::serial), slot(module)); });
    modules.pair_by([](Object module) { return trait_if_known(module.get(attr::slot)); });
    modules.pair_by([](Object module) { return trait_of(module.get(attr::size)); });
}

void match_relations(Match& match) {
    Candidates(match, match.all(Kind::link)).pair_by([&](Object link) {
        return trait_of(link.get(attr::link_type), referent(match, link, attr::from), referent(match, link, attr::to));
    });
    Candidates(match, match.all(Kind::row)).pair_by([&](Object row) {
        return trait_of(match.identity(*row.parent()), referent(match, row, attr::from));
    });
    Candidates figures(match, match.all(Kind::access));
    const auto route = [&](Object access) {
        return trait_of(match.identity(*access.parent()), referent(match, access, attr::from), access.get(attr::name));
    };
    figures.pair_evenly_by(route);
}

}  // namespace

void match_devices(Match& match) {
    std::vector<bool> done(match.size());
    match_attached(match, done);
    match_cxl(match);
    match_memory_nodes(match);
    match_attached(match, done);
    match_dax_without_regions(match);
    if (!match.both_see(Sight::all_devices)) {
        // Another tool may hang a device elsewhere, when it drops its PCI function or knows nothing of CXL regions.
        for (const Kind kind : {Kind::net, Kind::rdma, Kind::block, Kind::dax}) {
            Candidates(match, match.all(kind), [&](Object each) {
                return each.parent()->kind() == Kind::machine || sees(each, Sight::all_devices) || kind == Kind::dax;
            }).pair_by([](Object each) { return trait_if_known(each.get(attr::name)); });
        }
    }
    match_modules(match);
    match_relations(match);
}

}  // namespace topofile::diffing
