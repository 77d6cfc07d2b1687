#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <utility>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "check/rules.hpp"
#include "model/gpu_products.hpp"
#include "model/network.hpp"
#include "model/pci_tree.hpp"
#include "model/twins.hpp"

namespace topofile::health {
namespace {

/// Where GPUs meet their peers of one sort. Each bridge is visited a fixed number of times, however deep it lies.
class Meetings {
public:
    struct Meeting {
        /// The nearest switch above that also leads to a peer, by its upstream port.
        std::optional<Object> point;
        /// The switches on the way there; all of them if there is none.
        std::uint64_t switches_between = 0;
    };

    Meetings(const Topology& topology, std::span<const Object> peers) : places_(topology.objects().size()) {
        for (const Object peer : peers) {
            for (Object above = *peer.parent(); above.kind() == Kind::pci && places_[above.index()].peers.size() < 2;
                 above = *above.parent()) {
                places_[above.index()].peers.push_back(peer);
            }
        }
        // A GPU is not its own peer.
        const std::size_t needed = !peers.empty() && role_of(peers.front()) == Role::gpu ? 2 : 1;
        for (const Object function : topology.all(Kind::pci)) {
            const Object parent = *function.parent();
            const Place& above = places_[parent.index()];
            places_[function.index()].meeting =
                is_switch(parent) && above.peers.size() >= needed
                    ? Meeting{.point = parent}
                    : Meeting{above.meeting.point, above.meeting.switches_between + (is_switch(parent) ? 1 : 0)};
        }
    }

    [[nodiscard]] const Meeting& of(Object gpu) const { return places_[gpu.index()].meeting; }
    /// The first two.
    [[nodiscard]] std::span<const Object> peers_below(Object bridge) const { return places_[bridge.index()].peers; }

private:
    struct Place {
        std::vector<Object> peers;
        Meeting meeting;
    };
    /// By `Object::index`.
    std::vector<Place> places_;
};

/// A switch port that carries traffic between a GPU and one of its nearest peers.
struct Crossing {
    Object port;
    Object gpu;
    Object peer;
};

/// By the port's index.
using Crossings = std::map<std::uint32_t, Crossing>;

void add_port(Object bridge, Object gpu, Object peer, Crossings& crossings) {
    if (port_side(bridge) == PortSide::downstream) {
        crossings.try_emplace(bridge.index(), Crossing{.port = bridge, .gpu = gpu, .peer = peer});
    }
}

/// Adds the ports from a bridge down to all its peers, but for those below bridges that are `done`.
void add_ports_to_peers(Object bridge, Object gpu, const Meetings& meetings, std::vector<bool>& done,
                        Crossings& crossings) {
    if (done[bridge.index()]) {
        return;
    }
    done[bridge.index()] = true;
    for (const Object child : bridge.children()) {
        if (const auto peers = meetings.peers_below(child); !peers.empty()) {
            add_port(child, gpu, peers.front(), crossings);
            add_ports_to_peers(child, gpu, meetings, done, crossings);
        }
    }
}

/// Adds the ports between each GPU and the nearest of `peers`, where a switch joins them.
void add_crossings(const Topology& topology, std::span<const Object> peers, Crossings& crossings) {
    const Meetings meetings(topology, peers);
    std::vector<bool> climbed(topology.objects().size());
    std::vector<bool> descended(topology.objects().size());
    for (const Object gpu : topology.gpus()) {
        const std::optional<Object> point = meetings.of(gpu).point;
        if (!point) {
            continue;
        }
        const auto near = meetings.peers_below(*point);
        const Object peer = near.front() != gpu ? near.front() : near.back();
        for (Object above = *gpu.parent(); above != *point && !climbed[above.index()]; above = *above.parent()) {
            climbed[above.index()] = true;
            add_port(above, gpu, peer, crossings);
        }
        add_ports_to_peers(*point, gpu, meetings, descended, crossings);
    }
}

/// Such traffic passes the processor anyway, but with ACS it passes the IOMMU too.
void note_root_ports(Inspection& inspection) {
    const Topology& topology = inspection.topology;
    const auto gpus = std::ranges::count_if(topology.gpus(), [](Object gpu) { return !is_integrated(gpu); });
    const auto is_rdma = [](Object nic) { return fabric_of(nic) != Fabric::none; };
    if (gpus < (std::ranges::any_of(topology.nics(), is_rdma) ? 1 : 2)) {
        return;
    }
    std::vector<Object> in_tree_order(topology.gpus().begin(), topology.gpus().end());
    std::ranges::sort(in_tree_order, {}, &Object::index);
    for (const Object port : topology.all(Kind::pci)) {
        const auto below = port_side(port) == PortSide::root && !is_emulated(port) ? those_below(in_tree_order, port)
                                                                                   : std::span<const Object>();
        if (below.empty()) {
            continue;
        }
        if (const auto redirects = redirects_peer_traffic(port); redirects == true) {
            inspection.report(port, {.brief = "ACS redirects",
                                     .detail = " the peer traffic of " + list_of(mapped(below, part_name), 4),
                                     .severity = Severity::info,
                                     .related = {below.begin(), below.end()}});
        } else if (!redirects && (!sees(port, Sight::acs) || is_unread(port, "pci_config"))) {
            inspection.lacks("ACS settings", "pci_config");
        }
    }
}

}  // namespace

void redirected_peers(Inspection& inspection) {
    if (!inspection.knows_pci()) {
        return;
    }
    Crossings crossings;
    add_crossings(inspection.topology, inspection.topology.nics(), crossings);
    add_crossings(inspection.topology, inspection.topology.gpus(), crossings);
    for (const auto& [index, crossing] : crossings) {
        const auto redirects = redirects_peer_traffic(crossing.port);
        if (redirects == true) {
            inspection.report(crossing.port, {.brief = "ACS redirects",
                                              .detail = fmt::format(" the traffic between {} and {}",
                                                                    part_name(crossing.gpu), part_name(crossing.peer)),
                                              .related = {crossing.gpu, crossing.peer}});
        } else if (!redirects && (!sees(crossing.port, Sight::acs) || is_unread(crossing.port, "pci_config"))) {
            inspection.lacks("ACS settings", "pci_config");
        }
    }
    note_root_ports(inspection);
    if (!sees(inspection.topology.machine(), Sight::bridges) && !inspection.topology.gpus().empty()) {
        inspection.lacks("ACS settings", "pci_config");
    }
}

void gpus_without_nic(Inspection& inspection) {
    if (!inspection.knows_pci()) {
        return;
    }
    // The figure is how many switches lie between a GPU and the first one with a NIC.
    constexpr std::uint64_t no_nic = UINT64_MAX;
    const Meetings meetings(inspection.topology, inspection.topology.nics());
    Twins<CardModel> models;
    for (const Object gpu : inspection.topology.gpus()) {
        if (const auto& [point, switches_between] = meetings.of(gpu); point || switches_between > 0) {
            models[card_model_of(gpu)].push_back({gpu, point ? switches_between : no_nic});
        }
    }
    for (const auto& [model, gpus] : models) {
        // Where just half of the GPUs have a NIC beside them, that is how the machine was built.
        const std::uint64_t usual = typical_of(gpus).value;
        const auto served = std::ranges::count_if(gpus, [&](const Measured& gpu) { return gpu.value <= usual; });
        for (const Measured& gpu : gpus) {
            if (gpu.value > usual) {
                inspection.report(gpu.object, {.brief = "no NIC on its switch",
                                               .detail = fmt::format(", unlike {}", count_of(served, "twin"))});
            }
        }
    }
}

}  // namespace topofile::health
