#pragma once
#include <cstddef>
#include <optional>
#include <vector>

#include "locality/place/resources.hpp"

namespace topofile::locality {

/// What the ranks ask for.
struct Demand {
    std::size_t ranks = 1;
    /// Unset to share out all there are.
    std::optional<std::size_t> cores_each;
    /// Where threads double up on `cores_each` cores, a rank also takes free ones, until it has this many.
    std::size_t most_cores = 0;
    std::optional<std::size_t> gpus_each;
    std::optional<CpuLevel> map_by;
    bool oversubscribe = false;
};

/// The cores of each rank. They overlap only if there are too few, or if ranks are mapped by thread to oversubscribe.
[[nodiscard]] std::vector<Indexes> share_cores(const Resources& resources, const Demand& demand);

/// For cores that differ in their hardware threads: rank after rank takes cores until it has `threads` of those. Empty
/// if they run out.
[[nodiscard]] std::vector<Indexes> pack_cores(const Resources& resources, std::size_t ranks, std::size_t threads);

/// The GPUs of each rank, the nearest first, for ranks with these cores.
[[nodiscard]] std::vector<Indexes> share_gpus(const Resources& resources, const Demand& demand,
                                              const std::vector<Indexes>& cores_of_ranks);

/// How many ranks each domain gets, if it has room for `room` of them: near the GPUs, so that those are shared evenly.
/// The room must suffice.
[[nodiscard]] Indexes seat_ranks(const Resources& resources, const Demand& demand, const Indexes& room);

}  // namespace topofile::locality
