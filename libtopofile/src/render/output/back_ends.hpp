#pragma once
#include <string>
#include <topofile/diagnostics.hpp>

#include "render/scene.hpp"

/// Each writes a scene as the bytes of one format.
namespace topofile::drawing {

[[nodiscard]] std::string write_svg(const Scene& scene);
[[nodiscard]] std::string write_html(const Scene& scene);
/// The scene must be in cells.
[[nodiscard]] std::string write_text(const Scene& scene, bool ascii);

/// These two throw Error without Cairo, and scale down with a warning what is too large for it.
[[nodiscard]] std::string write_png(const Scene& scene, double scale, Diagnostics& warnings);
[[nodiscard]] std::string write_pdf(const Scene& scene, Diagnostics& warnings);

}  // namespace topofile::drawing
