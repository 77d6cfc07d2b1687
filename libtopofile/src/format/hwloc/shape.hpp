#pragma once
#include <cstdint>
#include <optional>
#include <topofile/topology.hpp>
#include <vector>

namespace topofile::hwloc {

/// A NUMA node as hwloc needs it. `object` is unset for the one that a machine without any is given.
struct ShapedNode {
    std::optional<Object> object;
    std::uint32_t id = 0;
};

/// One of hwloc's "normal" objects, with what hangs on it.
struct Level {
    Kind kind = Kind::group;
    /// Unset for a group that gives something its locality, and for a CPU that the topology only lists.
    std::optional<Object> object;
    CpuSet cpus;
    /// hwloc's `kind`, for a group without an object.
    std::uint64_t purpose = 0;

    std::uint32_t parent = 0;
    std::vector<std::uint32_t> children;
    std::vector<ShapedNode> nodes;
    /// Host bridges, and OS devices without a PCI function.
    std::vector<Object> devices;
    /// The ids of the nodes on it and below it.
    CpuSet nodes_within;
};

/// A machine as hwloc shapes it: every cache above its core, and NUMA nodes and I/O hung on the object, or in a new
/// group, that has just their CPUs. What cannot be nested so is left out.
struct Shape {
    /// The machine is the first.
    std::vector<Level> levels;
    /// The topology has no CPUs at all, so each node got one.
    bool cpus_invented = false;
};

[[nodiscard]] Shape shape_of(const Topology& topology);

/// The NUMA node that a DAX device's memory is in use as. hwloc shows such a device only as infos of that node.
[[nodiscard]] std::optional<Object> node_made_of(Object dax);

}  // namespace topofile::hwloc
