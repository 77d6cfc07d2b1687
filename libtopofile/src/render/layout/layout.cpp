#include "render/layout/layout.hpp"

#include <algorithm>
#include <bitset>

#include "render/block/block.hpp"
#include "render/figure/figure.hpp"
#include "render/layout/metrics.hpp"
#include "render/page_fit.hpp"
#include "render/scene.hpp"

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

constexpr Size swatch{.width = 18, .height = 12};
constexpr int row_height = 20;

struct Seen {
    std::bitset<tone_count> tones;
    bool folded = false;
    bool ghost = false;
};

void look(const Part& part, Seen& seen) {
    seen.tones.set(static_cast<std::size_t>(part.tone));
    for (const Note& note : part.caption.notes) {
        seen.tones.set(static_cast<std::size_t>(note.tone));
    }
    seen.folded = seen.folded || part.copies > 1;
    seen.ghost = seen.ghost || part.ghost || (part.weave && has_lost_links(*part.weave));
    for (const Part* child : part.children) {
        look(*child, seen);
    }
}

/// A key to just what the figure shows, as wide as `area` and as high as it needs to be.
Item make_legend(const Figure& figure, const Palette& palette, Rect area) {
    Seen seen;
    look(figure.page(), seen);
    Item legend{.id = "legend", .sort = "legend", .tooltip = "Legend", .bounds = area};
    Point next{area.x, area.y};
    // Adds the words, and returns the place for their symbol.
    const auto entry = [&](std::string_view words) {
        const int width = pixel_metrics.width(words, Font::small);
        const int text_at = swatch.width + 6;
        if (next.x + text_at + width > area.right()) {
            next = {area.x, next.y + row_height};
        }
        legend.labels.push_back({.rect = {next.x + text_at, next.y, width, row_height},
                                 .text = std::string(words),
                                 .font = Font::small,
                                 .color = palette.muted});
        const Rect symbol{next.x, next.y + (row_height - swatch.height) / 2, swatch.width, swatch.height};
        next.x += text_at + width + 16;
        legend.bounds.height = next.y + row_height - area.y;
        return symbol;
    };
    for (std::size_t index = 0; index < tone_count; ++index) {
        const auto tone = static_cast<Tone>(index);
        const bool mark = tone >= Tone::rank;
        // In print, only the words on the boxes tell them apart.
        if (seen.tones[index] && !legend_name(tone).empty() && palette.theme != Theme::print) {
            const Paint paint = palette.paint(tone);
            legend.boxes.push_back({.rect = entry(legend_name(tone)),
                                    .radius = 2,
                                    .fill = mark ? paint.accent : paint.fill,
                                    .stroke = mark ? paint.accent : paint.stroke});
        }
    }
    if (seen.ghost) {
        legend.boxes.push_back({.rect = entry("Only in the golden file"),
                                .radius = 2,
                                .fill = palette.paper,
                                .stroke = palette.wire,
                                .outline = Outline::dashed});
    }
    if (seen.folded) {
        const Rect at = entry("Identical copies; the first is drawn");
        for (const int offset : {3, 0}) {
            legend.boxes.push_back({.rect = {at.x + offset, at.y + offset, at.width - 3, at.height - 3},
                                    .radius = 2,
                                    .fill = palette.paper,
                                    .stroke = palette.wire});
        }
    }
    return legend;
}

void lay_out_in_width(const Figure& figure, const Shapes& shapes, int width, Scene& scene) {
    const Metrics& metrics = pixel_metrics;
    const Part& page = figure.page();
    Rect area = place_page(page, shapes.within_width(page, width), shapes, metrics, width, scene);
    if (figure.has_legend) {
        scene.items.push_back(make_legend(figure, scene.palette, {area.x, area.bottom() + legend_gap, width}));
        area = scene.items.back().bounds;
    }
    scene.width = width + 2 * metrics.margin;
    scene.height = area.bottom() + metrics.margin;
}

void lay_out_pixels(const Figure& figure, Scene& scene) {
    const auto [shapes, width] = choose_layout(figure, cost_of, [](Size best) {
        return std::max({best.width, narrowest_page, static_cast<int>(best.height * tallest_aspect)});
    });
    lay_out_in_width(figure, shapes, width, scene);
    scene.height = std::max(scene.height, static_cast<int>(scene.width / widest_aspect));
}

/// The first picture that fits, as more and more is shed; or else that whose text is largest.
Scene fit_detailed(const Topology& topology, const RenderOptions& options, const Palette& palette, Size room) {
    constexpr int margins = 2 * pixel_metrics.margin;
    std::optional<Scene> best;
    for (int level = 0; level <= static_cast<int>(Shedding::switches); ++level) {
        const Figure figure = make_figure(topology, options, Medium::pixels, static_cast<Shedding>(level));
        const auto own_excess = [&](Size size) {
            return excess_over(room, {size.width + margins, size.height + margins + legend_gap + row_height});
        };
        // As wide as its height lets it be on the page.
        const auto filling = [&](Size size) {
            return std::max(
                {size.width, narrowest_page, static_cast<int>(std::min(own_excess(size), 1.0) * room.width) - margins});
        };
        const auto [shapes, snug] = choose_layout(
            figure, [&](const Shape& shape) { return own_excess(shape.size); }, filling);
        for (const int width : {snug, std::max(snug, room.width - margins)}) {
            Scene scene{.title = figure.page().caption.title, .palette = palette};
            lay_out_in_width(figure, shapes, width, scene);
            append_caption(scene, options.caption, Font::body, Medium::pixels);
            const double excess = excess_over(room, {scene.width, scene.height});
            if (excess <= 1) {
                return scene;
            }
            if (!best || excess < excess_over(room, {best->width, best->height})) {
                best = std::move(scene);
            }
        }
    }
    return std::move(*best);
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
    const Palette palette = palette_of(options);
    if (const auto room = room_for(options, palette); room || options.view == PictureView::block) {
        Scene scene = options.view == PictureView::block ? make_block_scene(topology, options, medium)
                                                         : fit_detailed(topology, options, palette, *room);
        scene.paper = paper_for(options);
        return scene;
    }
    const Figure figure = make_figure(topology, options, medium);
    Scene scene{.title = figure.page().caption.title, .palette = palette};
    if (medium == Medium::cells) {
        lay_out_cells(figure, static_cast<int>(options.columns), scene);
    } else {
        lay_out_pixels(figure, scene);
    }
    append_caption(scene, options.caption, Font::body, medium);
    return scene;
}

}  // namespace topofile::drawing
