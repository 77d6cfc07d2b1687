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
    Color fill{};
    Color stroke{};
    Outline outline = Outline::plain;

    [[nodiscard]] int stroke_width() const { return outline == Outline::none ? 0 : outline == Outline::plain ? 1 : 2; }
};

/// Which point of a label stays where it is, when its text is edited or its font is another.
enum class Anchor : std::uint8_t { start, middle, end };

struct Label {
    /// As wide as the text.
    Rect rect;
    std::string text;
    Font font = Font::body;
    Color color{};
    Anchor anchor = Anchor::start;

    [[nodiscard]] int anchor_x() const { return rect.x + rect.width * static_cast<int>(anchor) / 2; }
    [[nodiscard]] int baseline() const { return rect.y + rect.height / 2 + (font_size(font) * 7 + 10) / 20; }
};

/// A line through `points`.
struct Wire {
    std::vector<Point> points;
    Color color{};
    int width = 1;
    bool dashed = false;
};

/// One thing in the picture. It is painted in the order boxes, wires, labels. In SVG, the items that lie in it come
/// next, whatever stands between them in the scene.
struct Item {
    /// Unique in the scene, or empty.
    std::string id;
    /// What it is, as the classes of its group in SVG: `gpu`, `memory numa`, `legend`. See `sort_of`. A box in
    /// another tone, such as the legend's, gets that tone's class by itself.
    std::string sort;
    std::string tooltip;
    /// What it stands for: several if it is folded, and none for the legend.
    std::vector<Object> objects;
    /// Its box. It overlaps no other item's, but for those that it lies in.
    Rect bounds;
    /// The index of the item that it lies in, which is an earlier one.
    std::optional<std::size_t> within;
    std::vector<Box> boxes;
    std::vector<Wire> wires;
    std::vector<Label> labels;

    // For the HTML page. That also searches the labels, and the names, slots and serial numbers of the objects. An
    // object that no item stands for is found at the nearest that has one.
    /// The overlays on its objects, as `Marks::take` gives them, however briefly they are drawn.
    std::vector<Note> marks{};
    /// Its objects belong to the golden topology.
    bool ghost = false;
    /// What the page calls it, if that is not its first label.
    std::string name{};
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
    /// The page that it was made to fit. It is scaled to that, keeps its shape, and lies in the middle.
    std::optional<Paper> paper;
    /// From back to front.
    std::vector<Item> items;
};

/// An item's `sort`: the tone's class, the kind of `object` where that tells more, and `ghost`.
[[nodiscard]] std::string sort_of(Tone tone, std::optional<Object> object, bool ghost);

/// Writes a text below a finished scene, in as many lines as it needs.
void append_caption(Scene& scene, std::string_view text, Font font, Medium medium);

/// The scene's area, widened or lengthened to the shape of its paper.
[[nodiscard]] Rect sheet_of(const Scene& scene);

}  // namespace topofile::drawing
