#pragma once
#include <topofile/diff.hpp>
#include <vector>

#include "fleet/bearings.hpp"
#include "fleet/node_list.hpp"

namespace topofile::fleet {

/// Nodes that match.
struct Group {
    /// The golden file, or else the most typical of the most complete captures.
    const Node* sample = nullptr;
    Nodes nodes;
};

/// The groups of the golden files first, in their order; then by falling size.
///
/// Matching is not transitive, both through the memory tolerance and because what is unknown matches anything. So
/// each group forms around one centre, and the centres are chosen by what the files hold, never by their order.
[[nodiscard]] std::vector<Group> form_groups(const Nodes& nodes, NodeList& all, const DiffOptions& rules,
                                             Bearings& bearings, Workers& workers);

[[nodiscard]] std::uint64_t total_of(const Memory& memory);

}  // namespace topofile::fleet
