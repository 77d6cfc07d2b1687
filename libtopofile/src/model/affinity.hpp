#pragma once
#include <cstdint>
#include <optional>
#include <vector>

#include "model/attributes.hpp"

/// Which CPUs and NUMA nodes an object is near.
namespace topofile {

/// True if the object itself says where it is, and need not go by its parent.
[[nodiscard]] bool states_locality(Object object);

/// The CPUs in or nearest to an object. A device has its own `local_cpus`, or those of its `numa_node`, or its
/// parent's; with no locality at all, the machine's. A NUMA node has its `local_cpus`, or else its own.
[[nodiscard]] const CpuSet& near_cpus(Object object);

/// The one NUMA node that an object lies in or is nearest to: its or its parent's `numa_node`, or else the first node
/// that holds all of `near_cpus`. nullopt where it spans several, or firmware gave no locality on a NUMA machine.
[[nodiscard]] std::optional<Object> home_node(Object object);

/// Every NUMA node with CPUs of its own among `near_cpus`, by rising id.
[[nodiscard]] std::vector<Object> near_nodes(Object object);

/// Firmware's distance between two NUMA nodes, where 10 is local.
[[nodiscard]] std::optional<std::uint64_t> numa_distance(Object from, Object to);

/// The machine that the object belongs to.
[[nodiscard]] Object machine_of(Object object);

/// The CPUs that the captured process could run on.
[[nodiscard]] CpuSet allowed_cpus(const Topology& topology);

/// `near_cpus`, but empty for a package without CPUs and for a device on a node that is near none, as in a file that
/// was restricted to a part of the machine.
[[nodiscard]] const CpuSet& local_cpus_of(Object object);

/// Firmware's distance between two NUMA nodes or, where it gives none, the kernel's default: 10 or 20.
[[nodiscard]] std::uint64_t node_distance(Object from, Object to);

/// The NUMA nodes that an object lies in or is nearest to. There are several where it spans them, or where firmware
/// gave no locality.
[[nodiscard]] std::vector<Object> home_nodes(Object object);
[[nodiscard]] CpuSet node_numbers(std::span<const Object> nodes);

/// The nodes that hold ordinary memory which the captured process could use: `home` or, if it has none, the nearest.
[[nodiscard]] std::vector<Object> memory_near(const Topology& topology, Object home);

/// Empty where there are none, or the input does not say.
[[nodiscard]] const CpuSet& offline_cpus_of(Object any);

/// True for a NUMA node with CPUs, also where the input does not list them.
[[nodiscard]] bool has_processors(Object node);

/// True if every core is left with the same number of threads, and the offline CPUs are as many as their siblings.
[[nodiscard]] bool is_smt_off(const Topology& topology);

[[nodiscard]] CpuSet all_cpus_of(std::span<const Object> objects);

/// That of all NUMA nodes, as far as it is known.
[[nodiscard]] std::uint64_t total_memory(Object machine);
/// The same without what GPUs lend.
[[nodiscard]] std::uint64_t host_memory(Object machine);

}  // namespace topofile
