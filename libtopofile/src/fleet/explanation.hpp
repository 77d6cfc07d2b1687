#pragma once
#include <optional>
#include <vector>

#include "fleet/grouping.hpp"

namespace topofile::fleet {

/// How a group differs from an earlier one. A reference has no `against`.
struct Explanation {
    std::optional<std::size_t> against;
    std::vector<Change> changes;
};

/// Decides which groups are references, and explains each other one against the reference or large group nearest
/// to it. One for each group.
[[nodiscard]] std::vector<Explanation> explain(const std::vector<Group>& groups, NodeList& all,
                                               const DiffOptions& rules, Workers& workers);

}  // namespace topofile::fleet
