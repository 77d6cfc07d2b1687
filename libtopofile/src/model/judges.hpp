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
[[nodiscard]] Weight judge_acs(Object before, Object after);
[[nodiscard]] Weight judge_state(Object before, Object after);
[[nodiscard]] Weight judge_rate(Object before, Object after);
[[nodiscard]] Weight judge_bandwidth(Object before, Object after);

/// The GPU, if the link at this PCI function serves one and nothing else. Such a link slows down when it is idle.
[[nodiscard]] std::optional<Object> sole_gpu_on(Object function);

}  // namespace topofile
