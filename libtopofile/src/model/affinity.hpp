#pragma once
#include <cstdint>
#include <optional>
#include <vector>

#include "model/attributes.hpp"

/// Which CPUs and NUMA nodes an object is near.
namespace topofile {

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

}  // namespace topofile
