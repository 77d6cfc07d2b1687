#pragma once
#include <optional>
#include <string>
#include <vector>

#include "render/tone.hpp"
#include "render/typeface.hpp"

/// A finished picture, which every back end only has to copy out. Its unit is a pixel or, for text, a character cell.
namespace topofile::drawing {

struct Point {
    int x = 0;
    int y = 0;
};

struct Rect {
    int x = 0;
    int y = 0;
    int width = 0;
    int height = 0;

    [[nodiscard]] int right() const { return x + width; }
    [[nodiscard]] int bottom() const { return y + height; }
};

enum class Outline : std::uint8_t { none, plain, dashed, heavy };

/// The length of a dash, and of the gap after it.
inline constexpr int dash_length = 4;

struct Box {
    Rect rect;
    int radius = 0;
    Color fill = 0;
    Color stroke = 0;
    Outline outline = Outline::plain;

    [[nodiscard]] int stroke_width() const { return outline == Outline::none ? 0 : outline == Outline::plain ? 1 : 2; }
};

struct Label {
    Rect rect;
    std::string text;
    Font font = Font::body;
    Color color = 0;

    [[nodiscard]] int baseline() const { return rect.y + rect.height / 2 + (font_size(font) * 7 + 10) / 20; }
};

/// A line through `points`.
struct Wire {
    std::vector<Point> points;
    Color color = 0;
    int width = 1;
    bool dashed = false;
    /// The four points are the ends and the handles of a Bézier curve.
    bool curved = false;
};

/// One thing in the picture. It is painted in the order boxes, wires, labels.
struct Item {
    /// Unique in the scene.
    std::string id;
    /// What it is, as the classes of its group in SVG: `gpu`, `package`, `legend`.
    std::string sort;
    std::string tooltip;
    /// What it stands for: several if it is folded, and none for the legend.
    std::vector<Object> objects;
    /// Its box. It overlaps no other item's, but for those that it lies in.
    Rect bounds;
    /// The index of the item that it lies in.
    std::optional<std::size_t> within;
    std::vector<Box> boxes;
    std::vector<Wire> wires;
    std::vector<Label> labels;
};

/// In millimetres.
struct Paper {
    double width = 0;
    double height = 0;
};

struct Scene {
    std::string title;
    int width = 0;
    int height = 0;
    Palette palette;
    /// The page that it was made to fit. It is scaled to that, and keeps its shape.
    std::optional<Paper> paper;
    /// From back to front.
    std::vector<Item> items;
};

}  // namespace topofile::drawing
