#pragma once
#include <vector>

#include "render/figure/weave.hpp"
#include "render/scene.hpp"

namespace topofile::drawing {

/// Lays out a fabric's bar or mesh below the boxes that it joins.
class Panel {
public:
    /// `stems` has the x of each of the weave's stems, or is empty for a bar that stands by itself. `lane` is the
    /// height of one row of a mesh's lines.
    Panel(const Weave& weave, std::vector<int> stems, int width, int lane, Medium medium);

    [[nodiscard]] int height() const;
    /// Fills `area`, which is at least that high, and draws the stems from `top` down.
    void draw(Rect area, int top, const Palette& palette, Item& item) const;

private:
    struct Line {
        int left = 0;
        int right = 0;
        std::uint64_t count = 1;
        int lane = 0;
    };

    void fill_lanes();
    void draw_line(const Line& line, int y, const Palette& palette, Item& item) const;
    [[nodiscard]] bool in_cells() const { return medium_ == Medium::cells; }

    const Weave& weave_;
    std::vector<int> stems_;
    int lane_;
    Medium medium_;
    std::vector<std::string> text_;
    std::vector<Line> lines_;
    int lanes_ = 0;
    /// More than two links are written as a number, and then two are too.
    bool numbered_ = false;
};

}  // namespace topofile::drawing
