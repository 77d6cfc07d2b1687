#pragma once
#include <optional>
#include <vector>

#include "fleet/grouping.hpp"

namespace topofile::fleet {

/// How a group differs from an earlier one. A reference has no `against`.
struct Explanation {
    std::optional<std::size_t> against;
    std::vector<Change> changes;
    /// Why a reference is one, and the reference that this sets it against.
    std::string reason;
    std::optional<std::size_t> unlike;
    /// The first change says whose hardware it has, and so sums up the rest.
    bool of_other_role = false;
};

inline constexpr std::string_view matches_golden = "it matches the golden file";

/// Decides which groups are references, and explains each other one against the reference or large group nearest
/// to it. One for each group.
[[nodiscard]] std::vector<Explanation> explain(const std::vector<Group>& groups, NodeList& all,
                                               const DiffOptions& rules, Bearings& bearings, Workers& workers);

}  // namespace topofile::fleet
