#pragma once
#include <span>

#include "render/block/columns.hpp"
#include "render/block/faces.hpp"

namespace topofile::drawing::block {

/// Gives the boxes of one tier of hosts, which have their widths, their y and their height, and draws them with their
/// wires. Returns the y below the lowest.
[[nodiscard]] int draw_tier(Diagram& diagram, Columns& columns, std::span<Plot> tier, int y, const Spacing& spacing,
                            Faces& faces, Scene& scene);

}  // namespace topofile::drawing::block
