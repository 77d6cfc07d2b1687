#pragma once
#include <optional>

#include "diff/match/match.hpp"
#include "model/nesting.hpp"

/// Where a device or a node without CPUs lies, in terms that hold on both sides.
namespace topofile::diffing {

/// The first NUMA node that an object is near; nullopt if it is near everything or nothing.
[[nodiscard]] std::optional<Object> node_near(Object object);
/// Equal for objects near paired nodes or, where the nodes have no partners, near paired packages.
[[nodiscard]] Trait locality_of(const Match& match, Object object);
/// True if both sides know where the object lies, and disagree.
[[nodiscard]] bool lies_elsewhere(const Match& match, Object before, Object after);

}  // namespace topofile::diffing
