#pragma once
#include <compare>
#include <map>
#include <span>
#include <vector>

#include "render/figure/figure.hpp"
#include "render/layout/metrics.hpp"

/// Finds the shapes that each part can take, from the leaves up, as chip floor planners do. The page then picks one
/// of its own, and that decides the rest.
namespace topofile::drawing {

/// How the children of a part are put in rows or columns.
struct Arrangement {
    bool columns = false;
    /// Each child takes its most compact shape that is no taller than this or, in columns, no wider.
    int thickness = 0;
    /// The longest that a row or a column may be.
    int reach = 0;
};

struct Shape {
    Size size;
    /// The area left empty below parts that are shorter than their neighbours.
    std::int64_t slack = 0;
    Arrangement arrangement;
};

/// A row or a column.
struct Run {
    std::size_t first = 0;
    std::size_t count = 0;
    /// Along it, with the gaps.
    int length = 0;
    int thickness = 0;
};

struct Flow {
    /// The room for each child, with its wire if it hangs in a column.
    std::vector<Size> slots;
    /// That of the children themselves.
    std::int64_t slack = 0;
    std::vector<Run> runs;
};

/// What the eye takes in of a flow.
struct Pattern {
    /// How many children stand side by side; `SIZE_MAX` if all do, however many they are.
    std::size_t abreast = 1;
    /// They hang from the trunks of a hub.
    bool on_trunks = false;

    auto operator<=>(const Pattern&) const = default;
};
/// For twins that must be drawn alike, by their kinship.
using Patterns = std::map<std::uint64_t, Pattern>;

[[nodiscard]] Pattern pattern_of(const Part& part, Arrangement arrangement, const Flow& flow);

/// Sizes within a sixteenth of each other are not worth trying both.
[[nodiscard]] inline bool is_close(int smaller, int larger) { return larger - smaller <= smaller / 16; }

[[nodiscard]] inline std::int64_t area(Size size) { return std::int64_t{size.width} * size.height; }

/// Keeps the shapes that no other beats in both width and height. Of equal ones, the first is kept.
[[nodiscard]] std::vector<Shape> best_of(std::vector<Shape> shapes);

/// Between the chips of a fabric, from those to its panel, and from one line of a mesh to the next.
inline constexpr int chip_gap = 4;
inline constexpr int stem_length = 10;
inline constexpr int mesh_lane = 12;

class Shapes {
public:
    Shapes(const Figure& figure, const Metrics& metrics, Patterns patterns = {});

    [[nodiscard]] std::uint64_t kin_of(const Part& part) const { return kin_[part.index]; }
    /// From narrow and tall to wide and flat.
    [[nodiscard]] std::span<const Shape> of(const Part& part) const { return shapes_[part.index]; }
    /// The flattest that is no wider than `width`, or else the narrowest.
    [[nodiscard]] const Shape& within_width(const Part& part, int width) const;
    /// The one that fills most of `room`. At least one must fit.
    [[nodiscard]] const Shape& filling(const Part& part, Size room) const;
    [[nodiscard]] Flow flow(const Part& part, Arrangement arrangement) const;

    /// From the top of a box to its children, or the height of a hub's own box.
    [[nodiscard]] int head_height(const Part& part, int width) const;
    /// What a child of a hub needs to its left and above it for its wire, in a column.
    [[nodiscard]] Size wire_room(const Part& hub) const;
    /// The size of each child of a mesh.
    [[nodiscard]] Size chip_size(const Part& mesh) const;
    /// From the lowest child of a box to its edge.
    [[nodiscard]] int foot_height() const { return metrics_.in_cells() ? metrics_.pad_bottom : metrics_.pad_side; }
    [[nodiscard]] int stack_of(const Part& part) const { return part.copies > 1 ? metrics_.stack : 0; }

private:
    void measure(const Part& part);
    [[nodiscard]] std::vector<Shape> leaf_shapes(std::span<const Part* const> alike) const;
    [[nodiscard]] std::vector<Shape> stacked_shapes(const Part& part) const;
    [[nodiscard]] Shape mesh_shape(const Part& part) const;
    void add_head(const Part& part, std::vector<Shape>& shapes) const;

    // Breaking children into rows or columns is in flows.cpp.
    [[nodiscard]] std::vector<Shape> flowed_shapes(const Part& part) const;
    [[nodiscard]] std::vector<int> thicknesses(const Part& part, bool columns) const;
    void fill_slots(const Part& part, Arrangement arrangement, Flow& flow) const;
    Shape break_runs(Arrangement arrangement, Flow& flow) const;

    const Metrics& metrics_;
    Patterns patterns_;
    /// By `Part::index`.
    std::vector<std::uint64_t> kin_;
    std::vector<std::vector<Shape>> shapes_;
};

}  // namespace topofile::drawing
