#pragma once
#include <span>

#include "render/block/columns.hpp"
#include "render/block/faces.hpp"

namespace topofile::drawing::block {

/// Gives every box its x and its width, and then the fullest words that it and its twins have room for.
class Widths {
public:
    /// Finds what everything needs, and breaks the hosts into tiers if the economy says so and `room` is too little.
    Widths(Diagram& diagram, Columns& columns, const Economy& economy, const Spacing& spacing, const Faces& faces,
           int room);

    [[nodiscard]] int least() const;
    /// The rows of hosts.
    [[nodiscard]] const std::vector<std::span<Plot>>& tiers() const { return tiers_; }
    /// Stretches the picture to a width that is at least `least`.
    void place(int x, int width);

private:
    void measure_columns();
    void measure_level(Level level);
    [[nodiscard]] int need_of(std::span<const Plot> plots, int gap) const;
    [[nodiscard]] int need_of_own(const Plot& plot) const;
    [[nodiscard]] int frame_of(const Site& site) const;
    void place_plot(Plot& plot, int x, int width);
    void place_columns(const Plot& plot, int x, int width);
    void mirror_hosts();
    void place_devices();
    void place_between(Column& left, Column& right) const;
    void choose_wordings();

    Diagram& diagram_;
    Columns& columns_;
    const Economy& economy_;
    const Spacing& spacing_;
    const Faces& faces_;
    /// The wording that boxes are made wide enough for.
    std::size_t wording_;
    int leaf_width_ = 0;
    int end_width_ = 0;
    std::vector<std::span<Plot>> tiers_;
};

}  // namespace topofile::drawing::block
