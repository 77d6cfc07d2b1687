#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "model/attributes.hpp"

/// Facts about objects that queries, distances and placement all need.
namespace topofile::locality {

/// What is defined by a set of CPUs, as opposed to a device, which is only near some.
inline constexpr KindSet cpu_holders = kinds::cpu_tree | KindSet{Kind::machine, Kind::numa, Kind::cpu_kind};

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

/// The partitions that a runtime shows for a GPU; empty for a whole GPU.
[[nodiscard]] std::vector<Object> partitions_of(Object gpu);
/// What a program on the host can use of a GPU: its partitions, or itself, or nothing if it is kept for a guest.
[[nodiscard]] std::vector<Object> compute_devices(Object gpu);

/// The PCI function that an OS device belongs to, or else the object itself.
[[nodiscard]] Object function_of(Object object);

}  // namespace topofile::locality
