#pragma once
#include "model/attributes.hpp"

/// The attribute table's weights that depend on the object. Each is called when both sides know the attribute and
/// the values differ.
namespace topofile {

[[nodiscard]] Weight judge_model(Object before, Object after);
[[nodiscard]] Weight judge_firmware(Object before, Object after);
[[nodiscard]] Weight judge_size(Object before, Object after);
[[nodiscard]] Weight judge_memory_kind(Object before, Object after);
[[nodiscard]] Weight judge_link_speed(Object before, Object after);
[[nodiscard]] Weight judge_link_width(Object before, Object after);
[[nodiscard]] Weight judge_link_bandwidth(Object before, Object after);
[[nodiscard]] Weight judge_link_limit(Object before, Object after);
[[nodiscard]] Weight judge_acs(Object before, Object after);
[[nodiscard]] Weight judge_state(Object before, Object after);
[[nodiscard]] Weight judge_rate(Object before, Object after);
[[nodiscard]] Weight judge_bandwidth(Object before, Object after);
[[nodiscard]] Weight judge_pci_setting(Object before, Object after);
[[nodiscard]] Weight judge_bars(Object before, Object after);
[[nodiscard]] Weight judge_iommu(Object before, Object after);
[[nodiscard]] Weight judge_controller(Object before, Object after);
[[nodiscard]] Weight judge_gpu_state(Object before, Object after);

/// True if both know the attribute in the same sense, and differ in it.
[[nodiscard]] bool differ_in(AttributeId attribute, Object before, Object after);
/// True if two PCI functions or packages are different products.
[[nodiscard]] bool is_replaced(Object before, Object after);

/// True if two machines have a host name or a serial number in common, and differ in none.
[[nodiscard]] bool is_same_machine(Object one, Object other);

}  // namespace topofile
