#pragma once
#include <topofile/diff.hpp>
#include <vector>

namespace topofile::fleet {

/// What happened to one machine between two captures.
struct Interval {
    /// The diff, with the serial number of each part that came or went, and a change for each part that another of its
    /// sort has replaced.
    std::vector<Change> changes;
    /// The later capture, with the serial numbers that only the earlier one could read.
    Topology after;
};

[[nodiscard]] Interval compare_captures(const Topology& before, const Topology& after, const DiffOptions& rules);

}  // namespace topofile::fleet
