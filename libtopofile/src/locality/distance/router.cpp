#include "locality/distance/router.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <map>
#include <optional>
#include <string>
#include <topofile/diagnostics.hpp>
#include <topofile/distance.hpp>
#include <vector>

#include "base/lists.hpp"
#include "base/units.hpp"
#include "locality/refuse.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/pcie_link.hpp"
#include "model/selector.hpp"
#include "model/sources.hpp"

namespace topofile {
namespace locality {
namespace {

/// The latency model, which docs/placement.md explains. It orders paths; it does not predict a benchmark.
namespace ns {
constexpr double gpu_link = 75;
constexpr double pcie_link = 100;
constexpr double host_bridge = 100;
constexpr double card_memory = 150;
constexpr double for_each_numa_distance = 10;
constexpr double shared_core = 10;
constexpr double shared_cache = 30;
}  // namespace ns

/// One end of a path.
struct End {
    /// A PCI function or host bridge, a NUMA node, something that holds CPUs, or an OS device outside the PCI tree.
    Object object;
    /// For memory, the cards that it lies on.
    std::vector<Object> cards;

    [[nodiscard]] std::optional<Object> in_pci_tree() const {
        if (!cards.empty()) {
            return cards.front();
        }
        return kinds::pci_tree.contains(object.kind()) ? std::optional(object) : std::nullopt;
    }
    [[nodiscard]] bool is_device() const { return cards.empty() && !kinds::cpu_holders.contains(object.kind()); }
};

End end_of(Object object) {
    require_endpoint(object);
    End end{.object = enclosing(object, Kind::cxl_region).value_or(function_of(object))};
    const std::vector<Object> backers =
        end.object.kind() == Kind::numa ? follow_all(end.object, attr::backed_by) : cards_of_region(end.object);
    for (const Object backer : backers) {
        if (function_of(backer).kind() == Kind::pci) {
            end.cards.push_back(function_of(backer));
        }
    }
    return end;
}

/// The function or host bridge above.
std::optional<Object> above(Object object) {
    const auto parent = object.parent();
    return parent && parent->kind() != Kind::machine ? parent : std::nullopt;
}

Hop hop_up(Object stop, Object next, std::vector<std::string>& notes) {
    const PcieLink link = link_of(stop);
    Hop hop{.from = stop, .to = next, .link = "PCIe", .bytes_per_s = link.bytes_per_s};
    if (link.width.trained && link.speed.trained) {
        hop.link += " " + link.label();
    }
    if (const auto full = link.full_bytes_per_s(); hop.bytes_per_s && full > *hop.bytes_per_s * 1.01) {
        const bool idle = link.speed.trained < link.speed.limit && link.may_be_idle();
        notes.push_back(fmt::format("the link of {} {}, but could carry {}{}", short_name(stop),
                                    link.width.trained == 0U ? "is down" : "runs at " + link.label(),
                                    format_bandwidth(*full), idle ? "; an idle GPU slows its link" : ""));
    }
    return hop;
}

/// The hops from a function up to `top` or, without one, to its outermost host bridge. Degraded links go in `notes`.
/// A switch's ports count as one stop, as do the two levels of one chip, and a root port as part of its host bridge.
std::vector<Hop> climb(Object function, std::optional<Object> top, std::vector<std::string>& notes) {
    std::vector<Hop> hops;
    for (Object stop = function; stop != top && above(stop);) {
        const Object parent = *above(stop);
        const bool by_port = faces_down(parent) && stop.kind() == Kind::pci;
        Object next = by_port && parent != top ? above(parent).value_or(parent) : parent;
        if (const auto outer = outer_level_of(next); outer && (!top || is_within(*outer, *top))) {
            next = *outer;
        }
        // Intel VMD's root bus lies inside its function, with no link between them.
        if (stop.kind() == Kind::pci) {
            hops.push_back(hop_up(stop, next, notes));
        }
        stop = next;
    }
    return hops;
}

/// Notes each port between a function and `top` whose ACS keeps peer traffic from turning round there.
void note_redirection(Object function, Object top, std::vector<std::string>& notes) {
    for (auto port = above(function); port && port != top && function != top; port = above(*port)) {
        if (port->kind() == Kind::pci && redirects_peer_traffic(*port).value_or(false)) {
            notes.push_back(fmt::format("ACS on {} sends the peer-to-peer traffic of {} through the host bridge",
                                        port->selector(), short_name(function)));
        }
    }
}

/// Interleaved cards work side by side, so each step up carries the sum of the different links at that height.
std::vector<Hop> climb_from(const End& end, std::optional<Object> top, Distance& result) {
    const auto start = end.in_pci_tree();
    std::vector<Hop> hops = start ? climb(*start, top, result.notes) : std::vector<Hop>{};
    std::vector<std::map<std::uint32_t, double>> links(hops.size());
    for (const Object card : end.cards.size() > 1 && !top ? std::span(end.cards) : std::span<const Object>{}) {
        std::vector<std::string> noted_already;
        const std::vector<Hop> own = climb(card, top, card == start ? noted_already : result.notes);
        for (std::size_t height = 0; height < std::min(own.size(), hops.size()); ++height) {
            links[height][own[height].from.index()] = own[height].bytes_per_s.value_or(0);
        }
    }
    for (std::size_t height = 0; height < hops.size(); ++height) {
        if (links[height].size() > 1 && hops[height].bytes_per_s) {
            hops[height].link += fmt::format(", {} links interleaved", links[height].size());
            hops[height].bytes_per_s = 0;
            for (const auto& link : links[height]) {
                *hops[height].bytes_per_s += link.second;
            }
        }
    }
    result.latency_ns += ns::pcie_link * static_cast<double>(hops.size());
    return hops;
}

void append(std::vector<Hop>& hops, const std::vector<Hop>& more) { hops.insert(hops.end(), more.begin(), more.end()); }

void route_below(Object top, const End& from, const End& to, Distance& result) {
    const Object one = *from.in_pci_tree();
    const Object other = *to.in_pci_tree();
    result.hops = climb_from(from, top, result);
    append(result.hops, reversed(climb_from(to, top, result)));
    if (top.kind() == Kind::host_bridge) {
        result.path = PathClass::phb;
        result.latency_ns += ns::host_bridge;
        return;
    }
    result.path = result.hops.size() <= 2 ? PathClass::pix : PathClass::pxb;
    note_redirection(one, top, result.notes);
    note_redirection(other, top, result.notes);
}

/// Returns false unless NCCL's `pcilink` joins a switch above one end to a switch above the other.
bool route_between_switches(const GpuLinks& links, const End& from, const End& to, Distance& result) {
    for (auto near = from.in_pci_tree(); near && to.in_pci_tree(); near = above(*near)) {
        std::optional<Object> far;
        for (const Object peer : links.peers_of_switch(*near)) {
            if (is_within(*to.in_pci_tree(), peer) && (!far || is_within(peer, *far))) {
                far = peer;
            }
        }
        if (far) {
            result.hops = climb_from(from, near, result);
            result.hops.push_back({.from = *near, .to = *far, .link = "PCIe, from switch to switch"});
            append(result.hops, reversed(climb_from(to, far, result)));
            result.latency_ns += ns::pcie_link;
            result.path = PathClass::pxb;
            return true;
        }
    }
    return false;
}

/// The stretch of a path between two places on the CPUs' side of the host bridges.
struct Crossing {
    bool remote = false;
    std::uint64_t distance = 10;
    std::optional<Object> from_node;
    std::optional<Object> to_node;
};

Crossing cross_nodes(Object one, Object other) {
    return {
        .remote = are_remote(one, other), .distance = node_distance(one, other), .from_node = one, .to_node = other};
}

/// CPUs that span several nodes reach the other end from the nearest; a device of unclear locality from the farthest.
Crossing cross(const End& from, const End& to, Distance& result) {
    const auto nodes_of = [&](const End& end) {
        // The way to a card's memory leads to the card's node, and on from there by PCIe.
        const auto card_node = end.cards.empty() ? std::nullopt : home_node(end.cards.front());
        std::vector<Object> nodes = home_nodes(card_node.value_or(end.object));
        if (nodes.size() > 1 && end.is_device()) {
            result.notes.push_back(fmt::format(
                "the file does not say which NUMA node {} is on; the farthest is assumed", short_name(end.object)));
        }
        return nodes;
    };
    const auto choose = [](std::optional<Crossing>& chosen, const Crossing& next, bool farthest) {
        const auto cost = [](const Crossing& crossing) { return std::pair(crossing.remote, crossing.distance); };
        if (!chosen || (farthest ? cost(next) > cost(*chosen) : cost(next) < cost(*chosen))) {
            chosen = next;
        }
    };
    const std::vector<Object> starts = nodes_of(from);
    const std::vector<Object> goals = nodes_of(to);
    std::optional<Crossing> chosen;
    for (const Object start : starts) {
        std::optional<Crossing> from_here;
        for (const Object goal : goals) {
            choose(from_here, cross_nodes(start, goal), to.is_device());
        }
        if (from_here) {
            choose(chosen, *from_here, from.is_device());
        }
    }
    return chosen.value_or(Crossing{});
}

bool one_holds_other(Object one, Object other) {
    const KindSet holders = kinds::cpu_tree | KindSet{Kind::machine};
    return holders.contains(one.kind()) && holders.contains(other.kind()) &&
           (one.cpus().includes(other.cpus()) || other.cpus().includes(one.cpus()));
}

void route_through_host(const End& from, const End& to, Distance& result) {
    const Crossing crossing = cross(from, to, result);
    result.hops = climb_from(from, std::nullopt, result);
    const std::vector<Hop> down = reversed(climb_from(to, std::nullopt, result));
    Hop middle{.from = result.hops.empty() ? from.object : result.hops.back().to,
               .to = down.empty() ? to.object : down.front().from,
               .link = "inside the NUMA node"};
    double latency = ns::for_each_numa_distance * static_cast<double>(crossing.distance);
    if (crossing.from_node != crossing.to_node) {
        middle.link = fmt::format("{} to {}, distance {}", crossing.from_node->selector(), crossing.to_node->selector(),
                                  crossing.distance);
    } else if (const auto shared = shared_by(from.object, to.object)) {
        middle.link = "inside " + shared->selector();
        latency = shared->kind() == Kind::core ? ns::shared_core : ns::shared_cache;
    }
    result.hops.push_back(std::move(middle));
    append(result.hops, down);
    result.latency_ns +=
        latency + (from.in_pci_tree() ? ns::host_bridge : 0) + (to.in_pci_tree() ? ns::host_bridge : 0);
    const bool one_device = from.is_device() != to.is_device() && from.cards.empty() && to.cards.empty();
    result.path = crossing.remote ? PathClass::sys : one_device ? PathClass::phb : PathClass::node;
}

/// What firmware claims for the memory at one end, seen from the other.
std::optional<Object> firmware_figures(Object memory, Object initiator) {
    std::optional<Object> found;
    for (const Object access : children_of_kind(memory, Kind::access)) {
        const auto named = follow(access, attr::from);
        const CpuSet* const stated = access.get(attr::initiator_cpus);
        const CpuSet& cpus = stated ? *stated : named ? named->cpus() : near_cpus(memory);
        if (access.get(attr::figure)) {
            continue;
        }
        if (named == initiator) {
            return access;
        }
        if (!found && !near_cpus(initiator).empty() && cpus.includes(near_cpus(initiator))) {
            found = access;
        }
    }
    return found;
}

/// Returns false if there are none.
bool apply_firmware_figures(const End& memory, const End& initiator, Distance& result) {
    const auto access = firmware_figures(memory.object, initiator.object);
    if (!access) {
        return false;
    }
    const auto either = [&](Key<std::uint64_t> both, Key<std::uint64_t> reads) {
        const auto figure = access->get(both) ? access->get(both) : access->get(reads);
        return figure > 0U ? std::optional(static_cast<double>(*figure)) : std::nullopt;
    };
    const auto latency = either(attr::latency, attr::read_latency);
    const auto bandwidth = either(attr::bandwidth, attr::read_bandwidth);
    if (latency) {
        // Firmware's figure starts at the CPUs, so a device adds its own way there.
        Distance approach{.from = initiator.object, .to = memory.object};
        const bool climbs = initiator.is_device() && !climb_from(initiator, std::nullopt, approach).empty();
        result.latency_ns = *latency + approach.latency_ns + (climbs ? ns::host_bridge : 0);
    }
    result.bytes_per_s = narrower(result.bytes_per_s, bandwidth);
    if (latency || bandwidth) {
        result.notes.push_back(fmt::format("this uses firmware's figures for {}", short_name(memory.object)));
    }
    return latency || bandwidth;
}

/// CPUs reach a GPU's memory by a coherent link, not by the GPU's PCIe link, and only firmware knows how far that is.
void skip_pcie_to_gpu_memory(End& memory, const End& other) {
    if (!memory.cards.empty() && role_of(memory.cards.front()) == Role::gpu && !other.in_pci_tree()) {
        memory.cards.clear();
    }
}

}  // namespace

Ascent ascent_of(Object function, std::optional<Object> top) {
    std::vector<std::string> notes;
    Ascent ascent;
    for (const Hop& hop : climb(function, top, notes)) {
        ascent = {ascent.first + 1, narrower(ascent.second, hop.bytes_per_s)};
    }
    return ascent;
}

bool are_remote(Object node, Object other) {
    // Memory without CPUs belongs to the CPUs that it is declared to be near.
    return node != other && !near_cpus(node).intersects(near_cpus(other));
}

bool lies_on_cards(Object object) { return enclosing(object, Kind::cxl_region) || !end_of(object).cards.empty(); }

std::vector<std::string> notes_on_unseen(const GpuLinks& links, std::span<const Object> objects) {
    std::vector<std::string> notes = mapped(links.unseen_among(objects), [](const std::string& clause) {
        return clause + ", so only the way over PCIe is given";
    });
    const auto is_function = [](Object object) { return function_of(object).kind() == Kind::pci; };
    const auto lacks_place = [](Object object) { return is_adrift(function_of(object)); };
    if (std::ranges::count_if(objects, is_function) > 1 && std::ranges::any_of(objects, lacks_place)) {
        notes.emplace_back("the report does not show the PCI tree, so these may be nearer or farther than is given");
    }
    return notes;
}

std::optional<Object> shared_by(Object one, Object other) {
    if (!kinds::cpu_tree.contains(other.kind())) {
        return std::nullopt;
    }
    for (auto holder = one.parent(); holder; holder = holder->parent()) {
        if (KindSet{Kind::core, Kind::cache}.contains(holder->kind()) && holder->cpus().includes(other.cpus())) {
            return holder;
        }
    }
    return std::nullopt;
}

void require_endpoint(Object object) {
    const KindSet ends =
        kinds::cpu_holders | kinds::os_devices | KindSet{Kind::pci, Kind::host_bridge, Kind::port, Kind::cxl_region};
    if (!ends.contains(object.kind())) {
        refuse(fmt::format("{} is not a device, a CPU or a NUMA node, so it has no distance", object.selector()));
    }
}

Distance Router::between(Object from, Object to) const {
    Distance result{.from = from, .to = to};
    End start = end_of(from);
    End goal = end_of(to);
    if (start.object == goal.object || one_holds_other(from, to)) {
        return result;
    }
    const auto one = start.in_pci_tree();
    const auto other = goal.in_pci_tree();
    if (std::ranges::count(start.cards, other) + std::ranges::count(goal.cards, one) > 0) {
        result.latency_ns = ns::card_memory;
        return result;
    }
    result.hops = links_.between(from.kind() == Kind::compute ? from : one.value_or(start.object),
                                 to.kind() == Kind::compute ? to : other.value_or(goal.object));
    skip_pcie_to_gpu_memory(start, goal);
    skip_pcie_to_gpu_memory(goal, start);
    const Object top = one && other ? common_ancestor(*one, *other) : machine_of(from);
    if (!result.hops.empty()) {
        result.path = PathClass::nv;
        result.latency_ns = ns::gpu_link * static_cast<double>(result.hops.size());
    } else if (top.kind() == Kind::pci || !route_between_switches(links_, start, goal, result)) {
        if (top.parent()) {
            route_below(top, start, goal, result);
        } else {
            route_through_host(start, goal, result);
        }
    }
    std::ranges::move(notes_on_unseen(links_, std::array{one.value_or(from), other.value_or(to)}),
                      std::inserter(result.notes, result.notes.begin()));
    result.latency_ns += (start.cards.empty() ? 0 : ns::card_memory) + (goal.cards.empty() ? 0 : ns::card_memory);
    for (const Hop& hop : result.hops) {
        result.bytes_per_s = narrower(result.bytes_per_s, hop.bytes_per_s);
    }
    if (!apply_firmware_figures(goal, start, result)) {
        apply_firmware_figures(start, goal, result);
    }
    return result;
}

}  // namespace locality

Distance abi2::distance(const Topology& topology, Object from, Object to) {
    return locality::Router(topology).between(from, to);
}

std::vector<std::string> unseen_links(const Topology& topology, std::span<const Object> objects) {
    return locality::notes_on_unseen(locality::GpuLinks(topology), objects);
}

std::string_view to_string(PathClass path) {
    constexpr std::array<std::string_view, 7> names{"X", "NV", "PIX", "PXB", "PHB", "NODE", "SYS"};
    return names.at(static_cast<std::size_t>(path));
}

}  // namespace topofile
