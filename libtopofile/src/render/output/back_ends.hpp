#pragma once
#include <string>
#include <topofile/diagnostics.hpp>

#include "render/scene.hpp"

/// Each writes a scene as the bytes of one format.
namespace topofile::drawing {

/// In our own HTML page, each group tells its item's index, and the paper is left out.
enum class SvgUse : std::uint8_t { file, page };
[[nodiscard]] std::string write_svg(const Scene& scene, SvgUse use = SvgUse::file);
[[nodiscard]] std::string write_html(const Scene& scene, const Topology& topology, const RenderOptions& options);
/// The scene must be in cells.
[[nodiscard]] std::string write_text(const Scene& scene, bool ascii);

/// These two throw Error without Cairo, and scale down with a warning what is too large for it.
[[nodiscard]] std::string write_png(const Scene& scene, double scale, Diagnostics& warnings);
[[nodiscard]] std::string write_pdf(const Scene& scene, Diagnostics& warnings);

}  // namespace topofile::drawing
