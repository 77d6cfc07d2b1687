#pragma once
#include <array>
#include <string_view>

#include "render/typeface.hpp"

namespace topofile::drawing {

struct Size {
    int width = 0;
    int height = 0;
};

/// Every distance that the layout uses. One layout serves pictures and terminals, and only these differ.
struct Metrics {
    Medium medium = Medium::pixels;
    /// Around the page.
    int margin = 0;
    /// From a box's edge to its content.
    int pad_side = 0;
    int pad_top = 0;
    int pad_bottom = 0;
    /// Between siblings.
    Size gap;
    /// Between a caption and what lies below it in the box.
    int caption_gap = 0;
    int line_height = 0;
    int heading_height = 0;
    /// Between a title and its aside.
    int word_gap = 0;
    /// How far the copies behind a folded box stick out.
    int stack = 0;
    /// The length of a wire from a hub to a row of children.
    int drop = 0;
    /// From the left edge of a column of children to the wire that runs down it, and from that to the children.
    int trunk = 0;
    int stub = 0;
    /// Text is not wrapped to less than this.
    int narrowest_text = 0;
    /// Below this width, a long aside gets its own row even if it fits, so that boxes side by side look alike.
    int roomy = 0;
    /// The widths at which a box without children tries to wrap its caption. From the last one up, a caption that
    /// fits in one row is set so.
    std::array<int, 6> wrap_widths{};

    [[nodiscard]] bool in_cells() const { return medium == Medium::cells; }
    [[nodiscard]] int width(std::string_view text, Font font) const { return text_width(text, font, medium); }
};

inline constexpr Metrics pixel_metrics{
    .medium = Medium::pixels,
    .margin = 18,
    .pad_side = 8,
    .pad_top = 5,
    .pad_bottom = 5,
    .gap = {.width = 8, .height = 8},
    .caption_gap = 4,
    .line_height = 16,
    .heading_height = 30,
    .word_gap = 8,
    .stack = 6,
    .drop = 22,
    .trunk = 10,
    .stub = 12,
    .narrowest_text = 190,
    .roomy = 330,
    .wrap_widths = {0, 240, 330, 400, 490, 600},
};

/// A box's title stands in its top border here.
inline constexpr Metrics cell_metrics{
    .medium = Medium::cells,
    .pad_side = 2,
    .pad_bottom = 1,
    .gap = {.width = 1},
    .line_height = 1,
    .heading_height = 1,
    .word_gap = 1,
    .drop = 1,
    .trunk = 1,
    .stub = 2,
    .narrowest_text = 30,
    .roomy = 46,
    .wrap_widths = {0, 28, 36, 46, 60, 76},
};

}  // namespace topofile::drawing
