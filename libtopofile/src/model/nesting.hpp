#pragma once
#include <algorithm>

#include "model/attributes.hpp"

/// Where NUMA nodes and devices lie among the levels of CPUs. The tree does not say, as real nodes may span packages,
/// overlap or have no CPUs.
namespace topofile {

/// The CPUs that a NUMA node is shown with: its own or, if it has none, the nearest.
[[nodiscard]] const CpuSet& cpus_beside(Object node);
/// The narrowest level that holds all of `cpus`. Of levels with just those CPUs, it is the package or the group, so
/// that a NUMA node lies inside its package and around its cache.
[[nodiscard]] Object level_around(const CpuSet& cpus, Object any);
/// The package that holds the first of the CPUs in or near an object.
[[nodiscard]] std::optional<Object> package_near(Object object);
/// The same, but only if it holds them all.
[[nodiscard]] std::optional<Object> sole_package_near(Object object);
/// A core's `cpu_kind`; nullopt unless the machine has several.
[[nodiscard]] std::optional<Object> kind_of_core(Object core);

/// Takes out of a level's children those that make up `cpus`, for a NUMA node to hold. If one lies across the edge,
/// the node cannot be drawn around anything, and nothing is taken. `cpus_of` gives a child's CPUs, or null.
template <class Child, class CpusOf>
[[nodiscard]] std::optional<std::vector<Child>> take_children(std::vector<Child>& children, const CpuSet& cpus,
                                                              CpusOf cpus_of) {
    const auto inside = [&](const Child& child) {
        return cpus_of(child) != nullptr && cpus_of(child)->intersects(cpus);
    };
    std::vector<Child> taken;
    std::ranges::copy_if(children, std::back_inserter(taken), inside);
    if (!std::ranges::all_of(taken, [&](const Child& child) { return cpus.includes(*cpus_of(child)); })) {
        return std::nullopt;
    }
    std::erase_if(children, inside);
    return taken;
}

}  // namespace topofile
