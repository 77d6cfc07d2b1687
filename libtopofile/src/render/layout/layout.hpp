#pragma once
#include <functional>
#include <topofile/render.hpp>

#include "render/layout/shapes.hpp"
#include "render/scene.hpp"

namespace topofile::drawing {

/// The picture of a machine: in character cells if the format is text, and otherwise in pixels.
[[nodiscard]] Scene make_scene(const Topology& topology, const RenderOptions& options);

/// A page's parts with their shapes, and how wide it is to be.
struct Layout {
    Shapes shapes;
    int width = 0;
};

/// The layout in pixels that `cost` rates lowest, among those that draw twins alike. `width_for` gives the page's
/// width for the size of its best shape.
[[nodiscard]] Layout choose_layout(const Figure& figure, const std::function<double(const Shape&)>& cost,
                                   const std::function<int(Size)>& width_for);

/// The pattern that a part with several children was given.
struct Choice {
    const Part* part = nullptr;
    Pattern pattern;
};

/// Adds the items of the page and of all its parts to the scene, in a shape stretched to `width`. Returns its area.
/// With `choices`, it lists those, and the items get no words.
Rect place_page(const Part& page, const Shape& shape, const Shapes& shapes, const Metrics& metrics, int width,
                Scene& scene, std::vector<Choice>* choices = nullptr);

}  // namespace topofile::drawing
