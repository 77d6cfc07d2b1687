#pragma once
#include <vector>

#include "model/attributes.hpp"

/// Questions that both matching and reporting ask.
namespace topofile::diffing {

/// True if both know the attribute, and differ in it.
[[nodiscard]] bool differ_in(AttributeId attribute, Object before, Object after);
/// True if paired PCI functions or packages are different products.
[[nodiscard]] bool is_replaced(Object before, Object after);

/// The PCI functions behind a CXL region, in interleave order; a memory device that has none stands for itself.
[[nodiscard]] std::vector<Object> targets_of(Object region);

}  // namespace topofile::diffing
