#include "render/layout/shapes.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "render/layout/kinship.hpp"
#include "render/layout/panel.hpp"
#include "render/layout/typesetting.hpp"

namespace topofile::drawing {
namespace {

/// The height, with empty space counted twice: a gap looks worse than a box that is stretched sideways.
std::int64_t felt_height(const Shape& shape) { return shape.size.height + shape.slack / std::max(shape.size.width, 1); }

Size largest(Size one, Size other) { return {std::max(one.width, other.width), std::max(one.height, other.height)}; }

bool is_leaf(const Part& part) { return part.children.empty() && part.form != Form::page; }

/// Leaves that differ in little but their numbers share their shapes, so that twins are drawn alike.
using LeafSort = std::tuple<Tone, Band, std::string_view, std::array<std::size_t, 5>>;

void gather_leaves(const Part& part, std::map<LeafSort, std::vector<const Part*>>& leaves) {
    if (is_leaf(part)) {
        const Caption& caption = part.caption;
        const std::string_view model =
            caption.lines.empty() || part.band == Band::fabric ? std::string_view() : caption.lines.front();
        const std::size_t length = caption.aside.size() + (caption.lines.empty() ? 0 : caption.lines.back().size());
        leaves[{part.tone,
                part.band,
                model,
                {part.copies, part.objects.size(), caption.lines.size(), caption.notes.size(), length / 80}}]
            .push_back(&part);
    }
    for (const Part* child : part.children) {
        gather_leaves(*child, leaves);
    }
}

}  // namespace

std::vector<Shape> best_of(std::vector<Shape> shapes) {
    std::ranges::stable_sort(shapes, {}, [](const Shape& shape) { return shape.size.width; });
    std::vector<Shape> best;
    int group_width = 0;
    for (const Shape& shape : shapes) {
        if (!best.empty() && felt_height(shape) >= felt_height(best.back())) {
            continue;
        }
        // The narrowest always stays, for a narrow terminal.
        const bool rivals = !best.empty() && (shape.size.width == best.back().size.width ||
                                              (best.size() > 1 && is_close(group_width, shape.size.width)));
        if (!rivals) {
            best.push_back(shape);
            group_width = shape.size.width;
        } else if (area(shape.size) + shape.slack < area(best.back().size) + best.back().slack) {
            best.back() = shape;
        }
    }
    return best;
}

Shapes::Shapes(const Figure& figure, const Metrics& metrics, Patterns patterns)
    : metrics_(metrics), patterns_(std::move(patterns)), kin_(kinship_of(figure)), shapes_(figure.parts.size()) {
    std::map<LeafSort, std::vector<const Part*>> leaves;
    gather_leaves(figure.page(), leaves);
    for (const auto& [sort, alike] : leaves) {
        const std::vector<Shape> shapes = leaf_shapes(alike);
        for (const Part* leaf : alike) {
            shapes_[leaf->index] = shapes;
        }
    }
    measure(figure.page());
}

void Shapes::measure(const Part& part) {
    if (is_leaf(part)) {
        return;
    }
    for (const Part* child : part.children) {
        measure(*child);
    }
    std::vector<Shape> shapes = part.form == Form::pack || part.form == Form::hub ? flowed_shapes(part)
                                : part.form == Form::mesh                         ? std::vector{mesh_shape(part)}
                                                                                  : stacked_shapes(part);
    if (part.form != Form::pack) {
        add_head(part, shapes);
    }
    shapes_[part.index] = best_of(std::move(shapes));
}

std::vector<Shape> Shapes::leaf_shapes(std::span<const Part* const> alike) const {
    int narrowest = 0;
    for (const Part* leaf : alike) {
        narrowest = std::max(narrowest, narrowest_caption(*leaf, metrics_));
    }
    const int stack = stack_of(*alike.front());
    std::vector<Shape> shapes;
    for (const int wrap : metrics_.wrap_widths) {
        if (!shapes.empty() && wrap <= narrowest) {
            continue;
        }
        Size text{.width = wrap >= metrics_.roomy ? wrap : 0};
        for (const Part* leaf : alike) {
            text = largest(text, caption_size(*leaf, metrics_, std::max(wrap, narrowest)));
        }
        shapes.push_back({.size = {text.width + 2 * metrics_.pad_side + stack,
                                   text.height + metrics_.pad_top + metrics_.pad_bottom + stack}});
    }
    return best_of(std::move(shapes));
}

std::vector<Shape> Shapes::stacked_shapes(const Part& part) const {
    std::vector<Shape> shapes(part.children.empty() ? 1 : 0);
    for (const Part* source : part.children) {
        for (const Shape& option : of(*source)) {
            Shape& sum = shapes.emplace_back(Shape{.size = {.height = -metrics_.gap.height},
                                                   .arrangement = {.columns = true, .thickness = option.size.width}});
            for (const Part* child : part.children) {
                const Shape& taken = within_width(*child, option.size.width);
                sum.size = {std::max(sum.size.width, taken.size.width),
                            sum.size.height + metrics_.gap.height + taken.size.height};
                sum.slack += taken.slack;
            }
        }
    }
    return best_of(std::move(shapes));
}

Size Shapes::chip_size(const Part& mesh) const {
    Size size;
    for (const Part* chip : mesh.children) {
        size = largest(size, of(*chip).front().size);
    }
    return size;
}

Shape Shapes::mesh_shape(const Part& part) const {
    const Size chip = chip_size(part);
    std::vector<int> stems(part.children.size());
    std::iota(stems.begin(), stems.end(), 0);
    const int width =
        std::max(static_cast<int>(stems.size()) * (chip.width + chip_gap) - chip_gap, metrics_.narrowest_text);
    return {.size = {width, chip.height + stem_length +
                                Panel(*part.weave, stems, width, mesh_lane, metrics_.medium).height()}};
}

int Shapes::head_height(const Part& part, int width) const {
    if (part.form == Form::page) {
        return caption_size(part, metrics_, width).height + (metrics_.in_cells() ? 1 : 3 * metrics_.caption_gap);
    }
    const int text = caption_size(part, metrics_, width - 2 * metrics_.pad_side - stack_of(part)).height;
    if (part.form == Form::hub) {
        return metrics_.pad_top + text + metrics_.pad_bottom + stack_of(part);
    }
    return text == 0 ? metrics_.pad_side : metrics_.pad_top + text + metrics_.caption_gap;
}

void Shapes::add_head(const Part& part, std::vector<Shape>& shapes) const {
    const bool page = part.form == Form::page;
    const bool around = !page && part.form != Form::hub;
    const int sides = page ? 0 : 2 * metrics_.pad_side + stack_of(part);
    const int narrowest = narrowest_caption(part, metrics_) + sides;
    for (Shape& shape : shapes) {
        shape.size.width = std::max(narrowest, shape.size.width + (around ? sides : 0));
        shape.size.height += head_height(part, shape.size.width) + (around ? foot_height() + stack_of(part) : 0);
    }
}

const Shape& Shapes::within_width(const Part& part, int width) const {
    const auto shapes = of(part);
    const auto wider = std::ranges::upper_bound(shapes, width, {}, [](const Shape& shape) { return shape.size.width; });
    return wider == shapes.begin() ? shapes.front() : *(wider - 1);
}

const Shape& Shapes::filling(const Part& part, Size room) const {
    return *std::ranges::max_element(of(part), {}, [&](const Shape& shape) {
        const bool fits = shape.size.width <= room.width && shape.size.height <= room.height;
        return std::pair(fits, area(shape.size) - 2 * shape.slack);
    });
}

}  // namespace topofile::drawing
