#pragma once
#include <topofile/diff.hpp>
#include <vector>

namespace topofile::fleet {

/// What happened to one machine between two captures: the diff, with the serial number of each part that came or went,
/// and a change for each part that another of its sort has replaced.
[[nodiscard]] std::vector<Change> changes_with_swaps(const Topology& before, const Topology& after,
                                                     const DiffOptions& rules);

}  // namespace topofile::fleet
