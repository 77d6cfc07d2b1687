#pragma once
#include <optional>

#include "diff/match/match.hpp"

/// Where a device or a node without CPUs lies, in terms that hold on both sides.
namespace topofile::diffing {

/// The package that holds the first of the CPUs in or near an object.
[[nodiscard]] std::optional<Object> package_near(Object object);
/// The first NUMA node that an object is near; nullopt if it is near everything or nothing.
[[nodiscard]] std::optional<Object> node_near(Object object);
/// Equal for objects near paired nodes or, where the nodes have no partners, near paired packages.
[[nodiscard]] Trait locality_of(const Match& match, Object object);
/// True if both sides know where the object lies, and disagree.
[[nodiscard]] bool lies_elsewhere(const Match& match, Object before, Object after);

}  // namespace topofile::diffing
