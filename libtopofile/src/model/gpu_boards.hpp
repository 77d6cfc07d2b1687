#pragma once
#include <cstddef>
#include <optional>

#include "model/attributes.hpp"

/// How GPUs are built into a machine.
namespace topofile {

inline constexpr std::size_t hgx_gpus = 8;

/// The port that a GPU is plugged into, above any switch inside it. A guest has none that is real.
[[nodiscard]] std::optional<Object> real_port_of(Object gpu);

/// How many a board holds, of which there are `count` left.
[[nodiscard]] std::size_t board_size(Object gpu, std::size_t count, bool beside_nvswitches);

}  // namespace topofile
