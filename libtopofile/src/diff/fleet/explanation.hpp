#pragma once
#include <optional>
#include <vector>

#include "diff/fleet/grouping.hpp"

namespace topofile::fleet {

/// How a cohort differs from an earlier one. A reference has no `against`.
struct Explanation {
    std::optional<std::size_t> against;
    std::vector<Change> changes;
};

/// Decides which cohorts are references, and explains each other one against the reference or large cohort nearest
/// to it. One for each cohort.
[[nodiscard]] std::vector<Explanation> explain(const std::vector<Cohort>& cohorts, Roster& roster,
                                               const DiffOptions& rules, Workers& workers);

}  // namespace topofile::fleet
