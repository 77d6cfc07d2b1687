#pragma once
#include <string>
#include <topofile/show.hpp>
#include <vector>

#include "show/branch.hpp"

namespace topofile::outline {

/// A switch or a device at the top of the I/O tree, and the object whose locality decides where it is shown.
struct DeviceBranch {
    Object anchor;
    Branch branch;
};

struct DeviceBranches {
    std::vector<DeviceBranch> shown;
    /// The functions left out, bridges apart.
    std::size_t hidden = 0;
};

[[nodiscard]] DeviceBranches device_branches(const Topology& topology, bool all_devices);

/// Packages, NUMA nodes, caches and cores, with each device under the narrowest of them that it is local to.
[[nodiscard]] std::vector<Branch> machine_branches(const Topology& topology, std::vector<DeviceBranch> devices);

/// A region's line, without its targets.
[[nodiscard]] Branch region_branch(Object region);

/// `2 packages`, `4 NUMA nodes`, `192 cores`, ...
[[nodiscard]] std::vector<std::string> total_counts(const Topology& topology);

void print_summary(const Topology& topology, Lines& lines);
[[nodiscard]] std::string summary_json(const Topology& topology);
void print_cxl(const Topology& topology, Lines& lines);
[[nodiscard]] std::string cxl_json(const Topology& topology);

}  // namespace topofile::outline
