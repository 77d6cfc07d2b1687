#pragma once
#include <topofile/render.hpp>

#include "render/scene.hpp"

namespace topofile::drawing {

/// A block diagram with its caption, with as much detail as the page or the terminal has room for.
[[nodiscard]] Scene make_block_scene(const Topology& topology, const RenderOptions& options, Medium medium);

}  // namespace topofile::drawing
