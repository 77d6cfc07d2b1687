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
    std::optional<std::size_t> gpus_each;
    std::optional<CpuLevel> map_by;
    bool oversubscribe = false;
};

/// The cores of each rank. They overlap only if there are too few, or if ranks are mapped by thread to oversubscribe.
[[nodiscard]] std::vector<Indexes> share_cores(const Resources& resources, const Demand& demand);

/// The GPUs of each rank, for ranks with these cores.
[[nodiscard]] std::vector<Indexes> share_gpus(const Resources& resources, const Demand& demand,
                                              const std::vector<Indexes>& cores_of_ranks);

/// How many ranks each domain gets, if it has room for `room` of them: near the GPUs, so that those are shared evenly.
/// The room must suffice.
[[nodiscard]] Indexes seat_ranks(const Resources& resources, const Demand& demand, const Indexes& room);

}  // namespace topofile::locality
