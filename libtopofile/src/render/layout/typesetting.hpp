#pragma once
#include "render/figure/figure.hpp"
#include "render/layout/metrics.hpp"
#include "render/scene.hpp"

/// Sets a caption in a given width.
namespace topofile::drawing {

/// The least width at which a caption still reads well.
[[nodiscard]] int narrowest_caption(const Part& part, const Metrics& metrics);
/// What the caption takes up when it is wrapped to `width`.
[[nodiscard]] Size caption_size(const Part& part, const Metrics& metrics, int width);
/// Adds the caption's labels and boxes to an item. The height of `area` does not matter.
void set_caption(const Part& part, const Metrics& metrics, Rect area, const Palette& palette, Item& item);

}  // namespace topofile::drawing
