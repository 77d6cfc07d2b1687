#pragma once
#include <vector>

#include "model/attributes.hpp"

namespace topofile::diffing {

/// The PCI functions behind a CXL region, in interleave order; a memory device that has none stands for itself.
[[nodiscard]] std::vector<Object> targets_of(Object region);

}  // namespace topofile::diffing
