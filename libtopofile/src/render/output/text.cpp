#include <algorithm>
#include <array>

#include "base/columns.hpp"
#include "render/output/back_ends.hpp"

namespace topofile::drawing {
namespace {

constexpr unsigned up = 1;
constexpr unsigned right = 2;
constexpr unsigned down = 4;
constexpr unsigned left = 8;

/// By the directions in which lines leave a cell.
using Glyphs = std::array<std::string_view, 16>;
constexpr Glyphs plain_lines{" ", "│", "─", "└", "│", "│", "┌", "├", "─", "┘", "─", "┴", "┐", "┤", "┬", "┼"};
constexpr Glyphs dashed_lines{" ", "┆", "┄", "└", "┆", "┆", "┌", "├", "┄", "┘", "┄", "┴", "┐", "┤", "┬", "┼"};
constexpr Glyphs heavy_lines{" ", "┃", "━", "┗", "┃", "┃", "┏", "┣", "━", "┛", "━", "┻", "┓", "┫", "┳", "╋"};
constexpr Glyphs plain_ascii{" ", "|", "-", "+", "|", "|", "+", "+", "-", "+", "-", "+", "+", "+", "+", "+"};
constexpr Glyphs dashed_ascii{" ", ":", ".", "+", ":", ":", "+", "+", ".", "+", ".", "+", "+", "+", "+", "+"};
constexpr Glyphs heavy_ascii{" ", "#", "=", "#", "#", "#", "#", "#", "=", "#", "=", "#", "#", "#", "#", "#"};

struct Cell {
    /// The label that starts here.
    const Label* label = nullptr;
    std::uint8_t lines = 0;
    Outline outline = Outline::plain;
};

class Grid {
public:
    explicit Grid(const Scene& scene)
        : width_(scene.width), cells_(static_cast<std::size_t>(scene.width) * static_cast<std::size_t>(scene.height)) {}

    Cell& at(int x, int y) {
        return cells_.at(static_cast<std::size_t>(y) * static_cast<std::size_t>(width_) + static_cast<std::size_t>(x));
    }

    /// Draws straight lines from point to point.
    void trace(const std::vector<Point>& points, Outline outline) {
        for (std::size_t index = 1; index < points.size(); ++index) {
            const auto [x0, x1] = std::minmax(points[index - 1].x, points[index].x);
            const auto [y0, y1] = std::minmax(points[index - 1].y, points[index].y);
            for (int y = y0; y <= y1; ++y) {
                for (int x = x0; x <= x1; ++x) {
                    Cell& cell = at(x, y);
                    cell.lines |= (y > y0 ? up : 0) | (x < x1 ? right : 0) | (y < y1 ? down : 0) | (x > x0 ? left : 0);
                    cell.outline = std::max(cell.outline, outline);
                }
            }
        }
    }

private:
    int width_;
    std::vector<Cell> cells_;
};

std::string_view glyph_of(const Cell& cell, bool ascii) {
    const Glyphs& glyphs = cell.outline == Outline::heavy    ? (ascii ? heavy_ascii : heavy_lines)
                           : cell.outline == Outline::dashed ? (ascii ? dashed_ascii : dashed_lines)
                                                             : (ascii ? plain_ascii : plain_lines);
    return glyphs.at(cell.lines);
}

Grid draw(const Scene& scene) {
    Grid grid(scene);
    for (const Item& item : scene.items) {
        for (const Box& box : item.boxes) {
            const Point low{box.rect.x, box.rect.y};
            const Point high{box.rect.right() - 1, box.rect.bottom() - 1};
            grid.trace({low, {high.x, low.y}, high, {low.x, high.y}, low}, box.outline);
        }
        for (const Wire& wire : item.wires) {
            grid.trace(wire.points, Outline::plain);
        }
        for (const Label& label : item.labels) {
            grid.at(label.rect.x, label.rect.y).label = label.rect.width > 0 ? &label : nullptr;
            // A title in a border gets a blank on either side.
            for (const int x : {label.rect.x - 1, label.rect.right()}) {
                if (x >= 0 && x < scene.width && grid.at(x, label.rect.y).lines == (left | right)) {
                    grid.at(x, label.rect.y).lines = 0;
                }
            }
        }
    }
    return grid;
}

}  // namespace

std::string write_text(const Scene& scene, bool ascii) {
    Grid grid = draw(scene);
    std::string out;
    for (int y = 0; y < scene.height; ++y) {
        for (int x = 0; x < scene.width;) {
            const Cell& cell = grid.at(x, y);
            if (cell.label == nullptr) {
                out += glyph_of(cell, ascii);
            } else if (ascii) {
                out += as_ascii(cell.label->text);
            } else {
                out += cell.label->text;
            }
            x += cell.label == nullptr ? 1 : cell.label->rect.width;
        }
        out.erase(out.find_last_not_of(' ') + 1);
        out += '\n';
    }
    return out;
}

}  // namespace topofile::drawing
