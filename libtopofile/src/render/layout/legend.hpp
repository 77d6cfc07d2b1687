#pragma once
#include "render/figure/figure.hpp"
#include "render/scene.hpp"

namespace topofile::drawing {

/// A key to just what the figure shows, as wide as `area` and as high as it needs to be.
[[nodiscard]] Item make_legend(const Figure& figure, const Palette& palette, Rect area);

}  // namespace topofile::drawing
