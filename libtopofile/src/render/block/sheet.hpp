#pragma once
#include <map>
#include <span>

#include "render/block/columns.hpp"
#include "render/block/faces.hpp"

/// What stands above and below the rows of boxes. Each takes the area that it may fill from the top, whatever its
/// height, and returns the y below what it drew.
namespace topofile::drawing::block {

[[nodiscard]] int draw_heading(const Diagram& diagram, Object machine, Rect area, const Spacing& spacing, Faces& faces,
                               Scene& scene);
[[nodiscard]] int draw_far_memory(Diagram& diagram, Rect area, const Spacing& spacing, Faces& faces);
/// The marks, the key and the footnotes.
[[nodiscard]] int draw_key(const Diagram& diagram, bool with_key, Rect area, const Spacing& spacing, Scene& scene);

/// Puts each fabric below the boxes that it joins.
class FabricPainter {
public:
    FabricPainter(Diagram& diagram, const Economy& economy, const Spacing& spacing, Faces& faces, Scene& scene);

    /// Those that lie within these columns, and are not in each other's way. They hang from `y`.
    [[nodiscard]] int draw_below(std::span<const Column> columns, int y);
    /// The others, each as a bar that names its members.
    [[nodiscard]] int draw_rest(Rect area);

private:
    struct Hanging {
        Weave weave;
        int left = 0;
        int right = 0;
    };

    [[nodiscard]] std::vector<Hanging> take_hanging(std::span<const Column> columns);
    Item& add_item(const Weave& weave, Rect area);

    Diagram& diagram_;
    const Economy& economy_;
    const Spacing& spacing_;
    Faces& faces_;
    Scene& scene_;
    /// By their objects' index.
    std::map<std::uint32_t, const Face*> ends_;
    std::vector<Weave> rest_;
};

}  // namespace topofile::drawing::block
