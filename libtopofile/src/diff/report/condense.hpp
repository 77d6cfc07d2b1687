#pragma once
#include <vector>

#include "diff/report/change_log.hpp"

namespace topofile::diffing {

/// One difference for each cause. It joins those of one subject, keeps one for the functions of one card, folds one
/// that repeats across the machine, and makes one note of all renumbering.
[[nodiscard]] std::vector<Difference> condense(std::vector<Difference> differences, const Matching& matching);

}  // namespace topofile::diffing
