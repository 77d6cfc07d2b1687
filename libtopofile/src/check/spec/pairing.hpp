#pragma once
#include <optional>
#include <span>
#include <topofile/distance.hpp>
#include <vector>

namespace topofile::health {

/// An object that gets no neighbour to itself.
struct Unpaired {
    Object object;
    /// It might, if the input showed more.
    bool unsure = false;
    /// The path to the nearest neighbour, which is too far or is taken.
    std::optional<Distance> nearest;
};

/// Gives as many objects as it can one neighbour each, at most `within` away. The `doubtful` ones may be neighbours
/// too.
[[nodiscard]] std::vector<Unpaired> pair_up(const Topology& topology, std::span<const Object> objects,
                                            std::span<const Object> neighbors, std::span<const Object> doubtful,
                                            PathClass within);

}  // namespace topofile::health
