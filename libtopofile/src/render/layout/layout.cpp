#include "render/layout/layout.hpp"

#include <algorithm>

#include "render/layout/legend.hpp"
#include "render/layout/placing.hpp"

namespace topofile::drawing {
namespace {

constexpr int narrowest_page = 500;
/// Beyond this, a picture that is fitted to a screen or a page gets hard to read.
constexpr double comfortable_width = 1500;
constexpr double best_aspect = 1.5;
constexpr double tallest_aspect = 0.55;
constexpr double widest_aspect = 2.4;
constexpr int legend_gap = 12;

/// The area, raised for empty space and for a shape that does not suit a page.
double cost_of(const Shape& shape) {
    const Size size = shape.size;
    const double width = std::max(size.width, narrowest_page) + 2.0 * pixel_metrics.margin;
    const double height = size.height + 4.0 * pixel_metrics.margin;
    const double aspect = width / height;
    const double off = std::max(aspect / best_aspect, best_aspect / aspect) - 1;
    const double padding = std::max({1.0, aspect / widest_aspect, tallest_aspect / aspect});
    return (width * height + static_cast<double>(shape.slack)) * padding * (1 + 0.35 * off * off + 0.1 * off) *
           std::max(1.0, width / comfortable_width);
}

void lay_out_pixels(const Figure& figure, Scene& scene) {
    const Metrics& metrics = pixel_metrics;
    const Shapes shapes(figure, metrics);
    const Part& page = figure.page();
    const Size best = std::ranges::min(shapes.of(page), {}, cost_of).size;
    const int width = std::max({best.width, narrowest_page, static_cast<int>(best.height * tallest_aspect)});
    Rect area = place_page(page, shapes.within_width(page, width), shapes, metrics, width, scene);
    if (figure.has_legend) {
        scene.items.push_back(make_legend(figure, scene.palette, {area.x, area.bottom() + legend_gap, width}));
        area = scene.items.back().bounds;
    }
    scene.width = width + 2 * metrics.margin;
    scene.height = std::max(area.bottom() + metrics.margin, static_cast<int>(scene.width / widest_aspect));
}

void lay_out_cells(const Figure& figure, int columns, Scene& scene) {
    const Part& page = figure.page();
    Metrics metrics = cell_metrics;
    // Text is wrapped tightly only where nothing else fits.
    for (const int narrowest : {cell_metrics.narrowest_text, 20, 10}) {
        metrics.narrowest_text = narrowest;
        if (Shapes(figure, metrics).of(page).front().size.width <= columns) {
            break;
        }
    }
    const Shapes shapes(figure, metrics);
    const Shape& shape = shapes.within_width(page, columns);
    scene.width = std::max(shape.size.width, std::min(columns, cell_metrics.wrap_widths.back()));
    scene.height = place_page(page, shape, shapes, metrics, scene.width, scene).height;
}

}  // namespace

Scene make_scene(const Topology& topology, const RenderOptions& options) {
    const Medium medium = options.format == PictureFormat::text ? Medium::cells : Medium::pixels;
    const Figure figure = make_figure(topology, options, medium);
    Scene scene{.title = figure.page().caption.title, .palette = palette_of(options.theme)};
    if (medium == Medium::cells) {
        lay_out_cells(figure, static_cast<int>(options.columns), scene);
    } else {
        lay_out_pixels(figure, scene);
    }
    return scene;
}

}  // namespace topofile::drawing
