#pragma once
#include <topofile/render.hpp>

#include "render/layout/shapes.hpp"
#include "render/scene.hpp"

namespace topofile::drawing {

/// The picture of a machine: in character cells if the format is text, and otherwise in pixels.
[[nodiscard]] Scene make_scene(const Topology& topology, const RenderOptions& options);

/// Adds the items of the page and of all its parts to the scene, in a shape stretched to `width`. Returns its area.
Rect place_page(const Part& page, const Shape& shape, const Shapes& shapes, const Metrics& metrics, int width,
                Scene& scene);

}  // namespace topofile::drawing
