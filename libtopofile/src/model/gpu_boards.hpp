#pragma once
#include <cstddef>
#include <optional>
#include <vector>

#include "model/attributes.hpp"

/// How GPUs are built into a machine.
namespace topofile {

inline constexpr std::size_t hgx_gpus = 8;

/// The port that a GPU is plugged into, above any switch inside it. A guest has none that is real.
[[nodiscard]] std::optional<Object> real_port_of(Object gpu);

/// How many a board holds, of which there are `count` left.
[[nodiscard]] std::size_t board_size(Object gpu, std::size_t count, bool beside_nvswitches);

/// Those that the input lists, and does not only name as the far end of a link.
[[nodiscard]] std::vector<Object> nvswitches_in(const Topology& topology);
[[nodiscard]] constexpr bool fills_a_board_of_nvswitches(std::size_t count) {
    return count == 4 || count == 6 || count == 12;
}

}  // namespace topofile
