#pragma once
#include <cstdint>
#include <vector>

#include "model/store.hpp"

/// The steps of `Builder::build`, in order.
namespace topofile::detail {

/// Marks what cannot be kept as removed, and reports objects that lie where they may not.
void prune(Draft& draft, Problems& problems);

/// Gives each group, package, die, cluster, cache, core and CPU the parent that its CPU set calls for.
void nest_cpus(Draft& draft, Problems& problems);

/// Moves the draft's objects into `store`, in tree order. Returns the new index of each.
std::vector<std::uint32_t> lay_out(Draft& draft, Store& store, Problems& problems);

/// Fills the store's lookup tables, and numbers the objects for their selectors.
void index(Store& store);

/// Reports what contradicts itself across the tree.
void check_sense(const Topology& topology, Problems& problems);

}  // namespace topofile::detail
