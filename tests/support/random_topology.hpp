#pragma once
#include <cstdint>
#include <topofile/topology.hpp>

namespace topofile::test {

/// An invented machine that draws no warning: 1 to 4 packages of unequal size, with or without SMT, dies and cache
/// levels, and with GPUs, NICs, drives, nested switches, NVLinks and CXL memory. A seed gives one machine everywhere.
[[nodiscard]] Topology random_topology(std::uint64_t seed);

}  // namespace topofile::test
