#pragma once
#include <topofile/topology.hpp>

/// Counters change by themselves, so whatever compares machines leaves them out.
namespace topofile {

[[nodiscard]] bool has_counters(const Topology& topology);

[[nodiscard]] Topology without_counters(const Topology& topology);

}  // namespace topofile
