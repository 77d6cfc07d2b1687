#include "render/page_fit.hpp"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace topofile::drawing {
namespace {

struct PageSpec {
    std::string_view name;
    Paper paper;
    double least_points = 0;
};

constexpr PageSpec a4_page{.name = "A4", .paper = {.width = 170, .height = 230}, .least_points = 7};
constexpr PageSpec slide_page{.name = "a slide", .paper = {.width = 339, .height = 190}, .least_points = 12};

const PageSpec* page_for(const RenderOptions& options) {
    return options.fit == PageFit::none || options.format == PictureFormat::text ? nullptr
           : options.fit == PageFit::a4                                          ? &a4_page
                                                                                 : &slide_page;
}

/// The size of the smallest text where a unit of the scene is a millimetre.
double points_at_full_size(const Palette& palette) {
    constexpr double points_per_millimetre = 72 / 25.4;
    return font_size(Font::small) * palette.text_scale * points_per_millimetre;
}

}  // namespace

std::optional<Paper> paper_for(const RenderOptions& options) {
    const PageSpec* const page = page_for(options);
    return page != nullptr ? std::optional(page->paper) : std::nullopt;
}

std::optional<Size> room_for(const RenderOptions& options, const Palette& palette) {
    const PageSpec* const page = page_for(options);
    if (page == nullptr) {
        return std::nullopt;
    }
    // One unit is kept for rounding the scene up to the paper's shape.
    const double units = points_at_full_size(palette) / page->least_points;
    return Size{static_cast<int>(page->paper.width * units) - 1, static_cast<int>(page->paper.height * units) - 1};
}

double excess_over(Size room, Size size) {
    return std::max(static_cast<double>(size.width) / std::max(room.width, 1),
                    static_cast<double>(size.height) / std::max(room.height, 1));
}

void check_fit(const Scene& scene, const RenderOptions& options, Diagnostics& warnings) {
    const auto room = room_for(options, scene.palette);
    if (!room || excess_over(*room, {scene.width, scene.height}) <= 1) {
        return;
    }
    const PageSpec& page = *page_for(options);
    const double points = points_at_full_size(scene.palette) *
                          std::min(page.paper.width / (scene.width + 1), page.paper.height / (scene.height + 1));
    warnings.push_back(
        {.message = fmt::format("the picture does not fit {}: its smallest text is {:.1f} pt, and should be {} pt; "
                                "try {}--only or --hide",
                                page.name, std::floor(points * 10) / 10, page.least_points,
                                options.view == PictureView::block ? "" : "--view block, ")});
}

}  // namespace topofile::drawing
