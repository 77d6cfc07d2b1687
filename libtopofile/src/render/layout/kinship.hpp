#pragma once
#include <cstdint>
#include <vector>

#include "render/figure/figure.hpp"

namespace topofile::drawing {

/// By `Part::index`, a number that is equal for the parts that a reader takes for twins: they hold the same sorts of
/// box in the same way. Where there are GPUs only the ways to those count, so that an extra NIC parts no twins.
[[nodiscard]] std::vector<std::uint64_t> kinship_of(const Figure& figure);

}  // namespace topofile::drawing
