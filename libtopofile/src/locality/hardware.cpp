#include "locality/hardware.hpp"

#include <algorithm>
#include <map>

#include "model/affinity.hpp"
#include "model/devices.hpp"

namespace topofile::locality {
namespace {

constexpr std::uint64_t local_distance = 10;
constexpr std::uint64_t remote_distance = 20;

template <class T>
auto cgroup_limit(const Topology& topology, Key<T> key) {
    const auto groups = topology.all(Kind::cgroup);
    return groups.empty() ? nullptr : groups.front().get(key);
}

}  // namespace

CpuSet allowed_cpus(const Topology& topology) {
    const CpuSet* const allowed = cgroup_limit(topology, attr::allowed_cpus);
    return allowed ? *allowed & topology.machine().cpus() : topology.machine().cpus();
}

const CpuSet& local_cpus_of(Object object) {
    if (kinds::cpu_tree.contains(object.kind())) {
        return object.cpus();
    }
    const CpuSet& near = near_cpus(object);
    const auto home =
        !cpu_holders.contains(object.kind()) && near == machine_of(object).cpus() ? home_node(object) : std::nullopt;
    return home && near_cpus(*home).empty() ? near_cpus(*home) : near;
}

std::uint64_t node_distance(Object from, Object to) {
    return numa_distance(from, to).value_or(from == to ? local_distance : remote_distance);
}

std::vector<Object> home_nodes(Object object) {
    if (const auto home = object.kind() == Kind::numa ? object : home_node(object)) {
        return {*home};
    }
    return near_nodes(object);
}

CpuSet node_numbers(std::span<const Object> nodes) {
    CpuSet numbers;
    for (const Object node : nodes) {
        numbers.add(static_cast<std::uint32_t>(*node.get(attr::id)));
    }
    return numbers;
}

std::vector<Object> memory_near(const Topology& topology, Object home) {
    const CpuSet* const allowed = cgroup_limit(topology, attr::allowed_nodes);
    const auto usable = [&](Object node) {
        return node.get(attr::memory) != 0U && node.get(attr::memory_kind) != "gpu" &&
               (!allowed || allowed->contains(static_cast<std::uint32_t>(*node.get(attr::id))));
    };
    if (usable(home)) {
        return {home};
    }
    // A node without CPUs is usually slow or special memory, so it is taken only if it is declared to be near.
    std::map<std::pair<bool, std::uint64_t>, std::vector<Object>> by_distance;
    for (const Object node : topology.all(Kind::numa)) {
        if (usable(node)) {
            const bool unrelated = node.cpus().empty() && !near_cpus(node).intersects(home.cpus());
            by_distance[{unrelated, node_distance(home, node)}].push_back(node);
        }
    }
    return by_distance.empty() ? std::vector{home} : by_distance.begin()->second;
}

std::vector<Object> partitions_of(Object gpu) {
    const std::vector<Object> views = children_of_kind(gpu, Kind::compute);
    // The management libraries come first: unlike CUDA's and OpenCL's, their numbers ignore the environment.
    for (const std::string_view runtime : {"rsmi", "nvml", "levelzero", "cuda"}) {
        std::vector<Object> parts;
        std::ranges::copy_if(views, std::back_inserter(parts), [&](Object view) {
            // Level Zero lists the whole GPU, ze0, beside its tiles, ze0.0 and ze0.1.
            const bool whole =
                runtime == "levelzero" && view.get(attr::name).value_or("").find('.') == std::string::npos;
            return view.get(attr::runtime) == runtime && !whole;
        });
        if (parts.size() > 1) {
            return parts;
        }
    }
    return {};
}

std::vector<Object> compute_devices(Object gpu) {
    if (gpu.get(attr::driver) == "vfio-pci") {
        return {};
    }
    const std::vector<Object> parts = partitions_of(gpu);
    return parts.empty() ? std::vector{gpu} : parts;
}

Object function_of(Object object) {
    const bool os_device = kinds::os_devices.contains(object.kind()) || object.kind() == Kind::port;
    return os_device ? enclosing(object, Kind::pci).value_or(object) : object;
}

}  // namespace topofile::locality
