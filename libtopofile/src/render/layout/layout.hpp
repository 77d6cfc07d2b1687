#pragma once
#include <topofile/render.hpp>

#include "render/scene.hpp"

namespace topofile::drawing {

/// The picture of a machine: in character cells if the format is text, and otherwise in pixels.
[[nodiscard]] Scene make_scene(const Topology& topology, const RenderOptions& options);

}  // namespace topofile::drawing
