#pragma once
#include <span>
#include <string>
#include <topofile/topology.hpp>
#include <vector>

#include "base/problems.hpp"

/// A topology as lines, which is what a patch edits. The first is `format 1.0`. Each other is one object, in tree
/// order: its depth, its kind and its attributes, as in `3 pci address="0000:33:00.0" link_width="16"`.
namespace topofile::patching {

using Listing = std::vector<std::string>;

[[nodiscard]] Listing listing_of(const Topology& topology);
/// Throws Error through `problems` if a line is malformed.
[[nodiscard]] Topology topology_of(const Listing& listing, Problems& problems);
/// Sixteen hex digits that tell listings apart, on any machine and in any release.
[[nodiscard]] std::string fingerprint_of(const Listing& listing);

}  // namespace topofile::patching
