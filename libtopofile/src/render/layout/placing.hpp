#pragma once
#include "render/layout/shapes.hpp"
#include "render/scene.hpp"

namespace topofile::drawing {

/// Adds the items of the page and of all its parts to the scene, in a shape stretched to `width`. Returns its area.
Rect place_page(const Part& page, const Shape& shape, const Shapes& shapes, const Metrics& metrics, int width,
                Scene& scene);

}  // namespace topofile::drawing
