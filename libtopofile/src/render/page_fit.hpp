#pragma once
#include <optional>
#include <topofile/render.hpp>

#include "render/layout/metrics.hpp"
#include "render/scene.hpp"

/// What `RenderOptions::fit` asks of a scene.
namespace topofile::drawing {

[[nodiscard]] std::optional<Paper> paper_for(const RenderOptions& options);
/// The largest scene, with its caption, whose smallest text is large enough on that paper.
[[nodiscard]] std::optional<Size> room_for(const RenderOptions& options, const Palette& palette);
/// How many times too large a size is; at most 1 if it fits.
[[nodiscard]] double excess_over(Size room, Size size);
/// Warns if the scene is larger than its room.
void check_fit(const Scene& scene, const RenderOptions& options, Diagnostics& warnings);

}  // namespace topofile::drawing
