#pragma once
#include "render/layout/shapes.hpp"
#include "render/scene.hpp"

namespace topofile::drawing {

/// Adds the items of the page and of all its parts to the scene, stretched to fill `area`, in which they must fit.
void place_page(const Part& page, Arrangement arrangement, const Shapes& shapes, const Metrics& metrics, Rect area,
                Scene& scene);

}  // namespace topofile::drawing
