#pragma once
#include <string_view>

#include "model/attributes.hpp"

/// What is known of a GPU from its product alone.
namespace topofile {

/// The graphics inside an Intel processor, which is no match for a card beside it.
[[nodiscard]] bool is_integrated(Object gpu);

/// 2 for Intel's larger Data Center Max cards, and otherwise 1.
[[nodiscard]] unsigned stacks_in(Object gpu);

/// Level Zero lists a card, `ze0`, beside its stacks, `ze0.0` and `ze0.1`.
[[nodiscard]] inline bool is_level_zero_stack(std::string_view runtime, std::string_view name) {
    return runtime == "levelzero" && name.find('.') != std::string_view::npos;
}
[[nodiscard]] inline bool is_stack(Object object) {
    return is_level_zero_stack(object.get(attr::runtime).value_or(""), object.get(attr::name).value_or(""));
}

/// True for an AMD GPU that is split into partitions, or could be.
[[nodiscard]] bool can_be_partitioned(Object gpu);

/// `NVLinks`, `xGMI links` or `Xe Links` for a module that is only ever built with those, such as an SXM or an OAM.
/// Empty for a card, which may have a bridge or not. NVSwitches in the machine give away a module that is not listed.
[[nodiscard]] std::string_view built_in_links(Object gpu, bool beside_nvswitches);

}  // namespace topofile
