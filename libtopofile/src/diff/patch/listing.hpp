#pragma once
#include <span>
#include <string>
#include <topofile/topology.hpp>
#include <vector>

#include "base/problems.hpp"
#include "model/versions.hpp"

/// A topology as lines, which is what a patch edits. The first is `format 1.0`. Each other is one object, in tree
/// order: its depth, its kind and its attributes, as in `3 pci address="0000:33:00.0" link_width="16"`.
namespace topofile::patching {

using Listing = std::vector<std::string>;

/// For a `minor` below the topology's own, it is the listing that a release of that version had for the same input.
[[nodiscard]] Listing listing_of(const Topology& topology, unsigned minor);
/// Throws Error through `problems` if a line is malformed.
[[nodiscard]] Topology topology_of(const Listing& listing, Problems& problems);
/// Sixteen hex digits that tell listings apart, on any machine and in any release.
[[nodiscard]] std::string fingerprint_of(const Listing& listing);

}  // namespace topofile::patching
