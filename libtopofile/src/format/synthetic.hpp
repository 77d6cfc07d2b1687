#pragma once
#include <string_view>
#include <topofile/topology.hpp>

#include "base/problems.hpp"

namespace topofile {

/// Builds the machine that a description in hwloc's syntax stands for, such as `pack:2 [numa] l3:1 core:4 pu:2`.
/// Offsets in `problems` count from the start of `description`. Throws Error if it is malformed or past the limits.
[[nodiscard]] Topology read_synthetic(std::string_view description, Problems& problems);

}  // namespace topofile
