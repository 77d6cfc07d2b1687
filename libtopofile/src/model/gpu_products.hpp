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

/// True for an SXM or an OAM, which comes on a board with its twins.
[[nodiscard]] bool is_module(Object gpu);

/// True for a GPU that has only ever been seen at its link's full speed, busy or idle.
[[nodiscard]] bool keeps_link_speed(Object gpu);

/// True for a Radeon, which gives up lanes when it is idle, even while it is awake.
[[nodiscard]] bool narrows_when_idle(Object gpu);

/// True for an accelerator, and for a GPU that is built to compute and not to drive a screen.
[[nodiscard]] bool is_for_data_centres(Object function);

/// True for one of several GPUs on a card, each of which has a video BIOS of its own.
[[nodiscard]] bool shares_its_card(Object gpu);

/// The driver starts a GPU on first use, so one that it has not started has failed only if most of its twins run.
[[nodiscard]] bool has_failed_to_start(Object gpu);

}  // namespace topofile
