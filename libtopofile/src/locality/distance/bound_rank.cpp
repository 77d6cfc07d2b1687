#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <topofile/placement.hpp>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "locality/distance/neighborhood.hpp"
#include "locality/refuse.hpp"
#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "model/gpu_runtime.hpp"
#include "model/pcie_link.hpp"

namespace topofile {
namespace {

/// One of these CPUs for each NUMA node that has some.
std::vector<Object> one_cpu_of_each_node(const Topology& topology, const CpuSet& cpus) {
    std::map<std::uint32_t, Object> by_node;
    for (const Object cpu : topology.all(Kind::cpu)) {
        if (cpus.intersects(cpu.cpus())) {
            by_node.try_emplace(home_node(cpu).value_or(topology.machine()).index(), cpu);
        }
    }
    if (by_node.empty()) {
        locality::refuse(topology.all(Kind::cpu).empty()
                             ? "the input lists no CPUs"
                             : fmt::format("the machine has none of the CPUs {}", in_quotes(cpus.to_string())));
    }
    return mapped(by_node, [](const auto& entry) { return entry.second; });
}

/// The GPUs that `place` hands out, each whole, but none that is dead.
std::vector<Object> working_cards(const Topology& topology) {
    std::vector<Object> cards = mapped(GpuNames(topology).for_jobs(), function_of);
    cards.erase(std::unique(cards.begin(), cards.end()), cards.end());
    std::erase_if(cards, is_dead);
    return cards;
}

/// Those that name one of the CPUs as theirs or, without such, those on the nearest NUMA nodes. Links do not count:
/// they slow down when idle, and a narrow one costs less than a shared GPU.
std::vector<Object> gpus_near(const Topology& topology, const CpuSet& cpus) {
    const std::vector<Object> working = working_cards(topology);
    std::vector<Object> local;
    std::ranges::copy_if(working, std::back_inserter(local),
                         [&](Object gpu) { return local_cpus_of(gpu).intersects(cpus); });
    if (!local.empty()) {
        return local;
    }
    const std::vector<Object> own = one_cpu_of_each_node(topology, cpus);
    std::map<std::uint64_t, std::vector<Object>> by_distance;
    for (const Object gpu : working) {
        std::uint64_t least = UINT64_MAX;
        for (const Object to : home_nodes(gpu)) {
            for (const Object cpu : own) {
                const std::optional<Object> from = home_node(cpu);
                least = from ? std::min(least, node_distance(*from, to)) : least;
            }
        }
        by_distance[least].push_back(gpu);
    }
    return by_distance.empty() ? working : by_distance.begin()->second;
}

/// The rank's NUMA nodes choose in turn, and only equally good ones take turns at being chosen.
std::optional<Object> best_in_turn(const Topology& topology, const CpuSet& cpus, Neighbor sort, std::uint32_t turn) {
    std::vector<Object> choosers = one_cpu_of_each_node(topology, cpus);
    std::vector<Object> usable;
    std::ranges::remove_copy_if(locality::members_of(topology, sort), std::back_inserter(usable), is_kept_for_guest);
    locality::Neighborhood neighborhood(topology, sort, std::move(usable));
    // A node without such a device would take another rank's, while this rank has its own.
    const auto has_none = [&](Object cpu) {
        locality::Takers nobody;
        const auto member = neighborhood.choose(cpu, nobody);
        return !member || neighborhood.path_to(*member, cpu).path == PathClass::sys;
    };
    if (!std::ranges::all_of(choosers, has_none)) {
        std::erase_if(choosers, has_none);
    }
    locality::Takers takers;
    std::optional<Object> chosen;
    for (std::uint32_t before = 0; before <= turn % PlaceOptions::most; ++before) {
        chosen = neighborhood.take(choosers[before % choosers.size()], takers);
    }
    return chosen;
}

}  // namespace

std::optional<Object> nearest_to_cpus(const Topology& topology, const CpuSet& cpus, Neighbor sort, std::uint32_t turn) {
    if (sort != Neighbor::gpu) {
        return best_in_turn(topology, cpus, sort, turn);
    }
    const std::vector<Object> gpus = gpus_near(topology, cpus);
    return gpus.empty() ? std::nullopt : std::optional(gpus[turn % gpus.size()]);
}

}  // namespace topofile
