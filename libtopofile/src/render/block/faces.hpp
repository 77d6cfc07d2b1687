#pragma once
#include "render/block/diagram.hpp"
#include "render/layout/item_ids.hpp"

namespace topofile::drawing::block {

/// Every distance that the block view uses.
struct Spacing {
    Medium medium = Medium::pixels;
    int margin = 0;
    int line = 0;
    /// From a box's edge to its text.
    int pad_side = 0;
    int pad_top = 0;
    /// From the edge of a package or a domain to the boxes in it.
    int frame_side = 0;
    int frame_top = 0;
    /// Between boxes side by side, between hosts, and between boxes in a stack.
    int gap = 0;
    int host_gap = 0;
    int stack_gap = 0;
    /// The length of a wire from one row to the next.
    int drop = 0;
    /// From a wire to a box that hangs beside it, and from the side of a GPU to its wire.
    int stub = 0;
    int inset = 0;
    int lane = 0;
    /// What boxes grow to where there is room.
    int gpu_width = 0;
    int gpu_height = 0;
    int leaf_width = 0;

    [[nodiscard]] bool in_cells() const { return medium == Medium::cells; }
    /// In cells a wire ends on a border, and in pixels beside it.
    [[nodiscard]] int touch() const { return in_cells() ? 1 : 0; }
    [[nodiscard]] int width(std::string_view text, Font font) const { return text_width(text, font, medium); }
};

[[nodiscard]] Spacing spacing_for(Medium medium, const Economy& economy);

/// Measures boxes and puts them into a scene.
class Faces {
public:
    Faces(const Spacing& spacing, std::size_t ranks, Scene& scene) : spacing_(spacing), ranks_(ranks), scene_(scene) {}

    [[nodiscard]] int width(const Face& face, std::size_t wording) const;
    [[nodiscard]] int height(const Face& face) const;
    /// These return the index of the face's item.
    std::size_t draw(const Face& face, std::optional<std::size_t> within);
    /// For one that holds others, and has its name in a corner.
    std::size_t draw_frame(const Face& face, std::optional<std::size_t> within);
    /// An item without a box yet.
    Item& add_item(Item item);

private:
    [[nodiscard]] int strip_height() const { return spacing_.in_cells() ? 1 : spacing_.line + 1; }
    [[nodiscard]] int letters_width(const Face& face) const;
    /// True if its letters have room beside its words, and need no strip.
    [[nodiscard]] bool has_letters_beside(const Face& face) const;
    Item& add_box(const Face& face, std::optional<std::size_t> within, int radius);
    void write(Item& item, std::string text, Font font, Color color, Rect area) const;
    void chip(Item& item, std::string text, Color fill, Color ink, Rect area) const;
    void draw_letters(const Face& face, Item& item, Rect area) const;
    void draw_shares(const Face& face, Item& item, Rect area) const;

    const Spacing& spacing_;
    std::size_t ranks_;
    Scene& scene_;
    ItemIds ids_;
};

}  // namespace topofile::drawing::block
