#include "render/layout/legend.hpp"

#include <algorithm>
#include <bitset>

#include "render/layout/metrics.hpp"

namespace topofile::drawing {
namespace {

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
    seen.ghost = seen.ghost || part.ghost || std::ranges::any_of(part.edges, &Edge::lost);
    for (const Part* child : part.children) {
        look(*child, seen);
    }
}

}  // namespace

Item make_legend(const Figure& figure, const Palette& palette, Rect area) {
    Seen seen;
    look(figure.page(), seen);
    Item legend{.id = "legend", .tooltip = "Legend", .bounds = area};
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
    for (const EdgeKey& key : figure.edge_keys) {
        const Rect at = entry(key.text);
        const int y = at.y + at.height / 2;
        legend.wires.push_back(
            {.points = {{at.x, y}, {at.right(), y}}, .color = palette.paint(Tone::gpu).accent, .width = key.weight});
    }
    return legend;
}

}  // namespace topofile::drawing
