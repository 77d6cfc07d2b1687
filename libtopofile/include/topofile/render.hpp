#pragma once
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <topofile/diagnostics.hpp>
#include <topofile/export.h>
#include <topofile/growth.hpp>
#include <topofile/placement.hpp>
#include <topofile/report.hpp>
#include <topofile/topology.hpp>
#include <vector>

namespace topofile {

enum class PictureFormat : std::uint8_t { svg, png, pdf, html, text };
enum class Theme : std::uint8_t { light, dark, print };
/// `cpu` leaves out devices, `io` caches and cores, and `cxl` all but memory and the CXL fabric. `block` is a block
/// diagram, as a computing centre would draw its node.
enum class PictureView : std::uint8_t { all, cpu, io, cxl, block };

/// `a4` is 170 x 230 mm with text of at least 7 pt, and `slide` 339 x 190 mm with at least 12 pt.
enum class PageFit : std::uint8_t { none, a4, slide };

/// The format that a file's extension stands for.
[[nodiscard]] TOPOFILE_API std::optional<PictureFormat> picture_format_for(const std::filesystem::path& file);

TOPOFILE_INLINE
namespace abi2 {
struct RenderOptions {
    PictureFormat format = PictureFormat::svg;
    Theme theme = Theme::light;
    PictureView view = PictureView::all;
    /// In place of the machine's model.
    std::string title;
    /// Draws siblings that are identical all the way down as one.
    bool fold = true;
    /// Also draws the chipset's functions.
    bool all_io = false;
    /// If any are given, draws only these objects of the topology, what they hold and what holds them.
    std::vector<Object> only;
    /// The kinds to leave out, such as `cache`, `l2` or `drive`.
    std::vector<std::string> hide;

    /// Objects of the topology to mark.
    std::vector<Object> highlights;
    /// What `changes` is against; removed objects are drawn from it.
    std::optional<Topology> golden;
    std::vector<Change> changes;
    std::vector<Finding> findings;
    /// Marks the cores, GPUs and NICs of each rank.
    std::vector<Rank> plan;

    /// PNG only: pixels for each unit of the picture.
    double scale = 1;
    /// Text only: the width to fit.
    unsigned columns = 120;
    /// Text only: nothing but ASCII.
    bool ascii = false;
    /// `Diff::partners`, which spares pairing the two topologies once more.
    std::vector<std::optional<Object>> partners{};
    /// Wraps, folds and sheds detail until the picture fits; `warnings` says if it cannot.
    PageFit fit = PageFit::none;
    /// A line below the picture.
    std::string caption{};
    /// The settings of a theme file, which change `theme`: `{"gpu", "#76b900"}`, `{"font", "Inter"}`.
    std::map<std::string, std::string> theme_settings{};
    /// HTML only: lines above the list of marks, which say what was compared and checked.
    std::vector<std::string> remarks{};
    detail::Room room{};
};

/// The bytes of a picture; the same arguments give the same bytes. A picture that had to be scaled down, or is
/// wider than `columns`, is noted in `warnings`. Throws Error if an option is invalid, or PNG or PDF finds no
/// Cairo.
[[nodiscard]] TOPOFILE_API std::string render(const Topology& topology, const RenderOptions& options,
                                              Diagnostics& warnings);

}  // namespace abi2
}  // namespace topofile
