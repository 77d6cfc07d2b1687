#pragma once
#include <array>
#include <functional>

#include "diff/match/matching.hpp"

namespace topofile::diffing {

/// What speaks against a pair, the gravest first.
using Misfit = std::array<std::int64_t, 4>;

/// Gives each object of the shorter group one of the longer, keeping their order, with the least misfit in sum. In a
/// tie, the last ones are left out. Gives nothing if the lengths differ so much that it would take quadratic time.
[[nodiscard]] std::vector<BothSides<Object>> best_pairs_in_order(
    BothSides<Candidates::Group> groups, const std::function<Misfit(Object golden, Object other)>& misfit);

}  // namespace topofile::diffing
