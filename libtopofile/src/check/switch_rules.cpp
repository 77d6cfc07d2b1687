#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/text.hpp"
#include "check/rules.hpp"
#include "model/pci_tree.hpp"
#include "model/twins.hpp"

namespace topofile::health {
namespace {

/// The switches above a function, nearest first, each by its upstream port.
std::vector<Object> switches_above(Object function) {
    std::vector<Object> switches = bridges_above(function);
    std::erase_if(switches, std::not_fn(is_switch));
    return switches;
}

/// For a switch's index, those of some functions that are below it.
using Below = std::unordered_map<std::uint32_t, std::vector<Object>>;

Below by_switch(std::span<const Object> functions) {
    Below below;
    for (const Object function : functions) {
        for (const Object above : switches_above(function)) {
            below[above.index()].push_back(function);
        }
    }
    return below;
}

std::string name_of(Object function) {
    return fmt::format("{} ({})", role_selector(function).value_or("device"), function.selector());
}

/// A switch port that carries traffic between a GPU and one of its nearest peers.
struct Crossing {
    Object port;
    Object gpu;
    Object peer;
};

/// By the port's index.
using Crossings = std::map<std::uint32_t, Crossing>;

void add_ports(Object from, Object meeting_point, Object gpu, Object peer, Crossings& crossings) {
    for (const Object bridge : bridges_above(from)) {
        if (bridge == meeting_point) {
            return;
        }
        if (port_side(bridge) == PortSide::downstream) {
            crossings.try_emplace(bridge.index(), Crossing{.port = bridge, .gpu = gpu, .peer = peer});
        }
    }
}

/// Adds the ports between each GPU and the nearest of `peers`, where a switch joins them.
void add_crossings(const Topology& topology, std::span<const Object> peers, Crossings& crossings) {
    Below below = by_switch(peers);
    std::unordered_map<std::uint32_t, bool> far_side_added;
    for (const Object gpu : topology.gpus()) {
        for (const Object meeting_point : switches_above(gpu)) {
            const std::vector<Object>& near = below[meeting_point.index()];
            const auto peer = std::ranges::find_if(near, [&](Object other) { return other != gpu; });
            if (peer == near.end()) {
                continue;
            }
            add_ports(gpu, meeting_point, gpu, *peer, crossings);
            if (!std::exchange(far_side_added[meeting_point.index()], true)) {
                for (const Object other : near) {
                    add_ports(other, meeting_point, gpu, other, crossings);
                }
            }
            break;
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
                                                                    name_of(crossing.gpu), name_of(crossing.peer)),
                                              .related = {crossing.gpu, crossing.peer}});
        } else if (!redirects && (!sees(crossing.port, Sight::acs) || is_unread(crossing.port, "pci_config"))) {
            inspection.lacks("ACS settings", "pci_config");
        }
    }
}

void gpus_without_nic(Inspection& inspection) {
    if (!inspection.knows_pci()) {
        return;
    }
    // The figure is how many switches lie between a GPU and the first one with a NIC.
    constexpr std::uint64_t no_nic = UINT64_MAX;
    const Below nics = by_switch(inspection.topology.nics());
    Twins<CardModel> models;
    for (const Object gpu : inspection.topology.gpus()) {
        const std::vector<Object> switches = switches_above(gpu);
        const auto found = std::ranges::find_if(switches, [&](Object above) { return nics.contains(above.index()); });
        if (!switches.empty()) {
            models[card_model_of(gpu)].push_back(
                {gpu, found == switches.end() ? no_nic : static_cast<std::uint64_t>(found - switches.begin())});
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
