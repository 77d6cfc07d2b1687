#include "render/layout/shapes.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "render/layout/typesetting.hpp"

namespace topofile::drawing {
namespace {

/// Sizes within a sixteenth of each other are not worth trying both.
bool is_close(int smaller, int larger) { return larger - smaller <= smaller / 16; }

std::int64_t area(Size size) { return std::int64_t{size.width} * size.height; }

/// The height, with empty space counted twice: a gap looks worse than a box that is stretched sideways.
std::int64_t felt_height(const Shape& shape) { return shape.size.height + shape.slack / std::max(shape.size.width, 1); }

/// Keeps the shapes that no other beats in both width and height. Of equal ones, the first is kept.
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

Size largest(Size one, Size other) { return {std::max(one.width, other.width), std::max(one.height, other.height)}; }

bool is_leaf(const Part& part) { return part.children.empty() && part.form != Form::page; }

/// Leaves that differ in little but their numbers share their shapes, so that the twin halves of a machine come out as
/// twins.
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

/// How many children to try in a run: every small number, and ever fewer of the large ones.
std::size_t next_count(std::size_t count, std::size_t all) {
    return count == all ? all + 1 : std::min(all, count < 8 ? count + 1 : count + count / 3 / 2 * 2);
}

}  // namespace

int mesh_span(const Part& mesh) { return mesh.edges.size() <= 3 ? 36 : mesh.edges.size() <= 8 ? 64 : 104; }

Shapes::Shapes(const Figure& figure, const Metrics& metrics) : metrics_(metrics), shapes_(figure.parts.size()) {
    std::map<LeafSort, std::vector<const Part*>> leaves;
    gather_leaves(figure.page(), leaves);
    for (const auto& [sort, twins] : leaves) {
        const std::vector<Shape> shapes = leaf_shapes(twins);
        for (const Part* leaf : twins) {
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

std::vector<Shape> Shapes::leaf_shapes(std::span<const Part* const> twins) const {
    int narrowest = 0;
    for (const Part* leaf : twins) {
        narrowest = std::max(narrowest, narrowest_caption(*leaf, metrics_));
    }
    const int stack = stack_of(*twins.front());
    std::vector<Shape> shapes;
    for (const int wrap : metrics_.wrap_widths) {
        if (!shapes.empty() && wrap <= narrowest) {
            continue;
        }
        Size text{.width = wrap >= metrics_.roomy ? wrap : 0};
        for (const Part* leaf : twins) {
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

std::vector<int> Shapes::thicknesses(const Part& part, bool columns) const {
    std::vector<int> all;
    int least = 0;
    for (const Part* child : part.children) {
        const auto own = static_cast<std::ptrdiff_t>(all.size());
        for (const Shape& shape : of(*child)) {
            all.push_back(columns ? shape.size.width : shape.size.height);
        }
        least = std::max(least, *std::min_element(all.begin() + own, all.end()));
    }
    std::ranges::sort(all);
    std::vector<int> spaced{least};
    int group_start = 0;
    for (const int thickness : all) {
        if (thickness > spaced.back() && is_close(group_start, thickness)) {
            spaced.back() = thickness;
        } else if (thickness > spaced.back()) {
            spaced.push_back(group_start = thickness);
        }
    }
    return spaced;
}

std::vector<Shape> Shapes::flowed_shapes(const Part& part) const {
    const std::size_t all = part.children.size();
    const bool hub = part.form == Form::hub;
    std::vector<Shape> shapes;
    Flow flow;
    for (const bool columns : {false, true}) {
        const int gap = columns ? metrics_.gap.height : metrics_.gap.width;
        for (const int thickness : thicknesses(part, columns)) {
            fill_slots(part, {.columns = columns, .thickness = thickness}, flow);
            // The wires from a hub reach one row, or columns of which at least one is worth its trunk.
            for (std::size_t count = hub && !columns ? all : 1; count <= all; count = next_count(count, all)) {
                int head = -gap;
                int tail = -gap;
                for (std::size_t index = 0; index < count; ++index) {
                    head += gap + (columns ? flow.slots[index].height : flow.slots[index].width);
                    tail += gap + (columns ? flow.slots[all - 1 - index].height : flow.slots[all - 1 - index].width);
                }
                for (const int reach : {head, tail}) {
                    Shape shape = break_runs({.columns = columns, .thickness = thickness, .reach = reach}, flow);
                    shape.size.height += !hub ? 0 : columns ? metrics_.gap.height : metrics_.drop;
                    if (!hub || !columns || flow.runs.size() < all) {
                        shapes.push_back(shape);
                    }
                    if (head == tail) {
                        break;
                    }
                }
            }
        }
    }
    return best_of(std::move(shapes));
}

void Shapes::fill_slots(const Part& part, Arrangement arrangement, Flow& flow) const {
    const bool hub = part.form == Form::hub;
    const Size wire = hub && arrangement.columns ? wire_room(part) : Size();
    flow.slots.clear();
    flow.slack = 0;
    const auto low_enough = [&](const Shape& shape) { return shape.size.height <= arrangement.thickness; };
    for (const Part* child : part.children) {
        const Shape& shape = arrangement.columns ? within_width(*child, arrangement.thickness)
                                                 : *std::ranges::find_if(of(*child), low_enough);
        flow.slack += shape.slack;
        Size size = shape.size;
        if (hub && !arrangement.columns) {
            // The label stands to the right of the wire, which drops on the middle of a box or, in cells, near its
            // left.
            const int label = metrics_.width(child->link, Font::small) + metrics_.stub;
            size.width = std::max(size.width, metrics_.in_cells() ? label + metrics_.trunk : 2 * label);
        }
        flow.slots.push_back({size.width + wire.width, size.height + wire.height});
    }
}

Shape Shapes::break_runs(Arrangement arrangement, Flow& flow) const {
    const auto turned = [&](Size size) { return arrangement.columns ? Size{size.height, size.width} : size; };
    const Size gap = turned(metrics_.gap);
    flow.runs.clear();
    for (std::size_t index = 0; index < flow.slots.size(); ++index) {
        const Size slot = turned(flow.slots[index]);
        if (flow.runs.empty() || flow.runs.back().length + gap.width + slot.width > arrangement.reach) {
            flow.runs.push_back({.first = index, .length = -gap.width});
        }
        Run& run = flow.runs.back();
        ++run.count;
        run.length += gap.width + slot.width;
        run.thickness = std::max(run.thickness, slot.height);
    }
    Size total{.height = -gap.height};
    for (const Run& run : flow.runs) {
        total = {std::max(total.width, run.length), total.height + gap.height + run.thickness};
    }
    Shape shape{.size = turned(total), .slack = flow.slack, .arrangement = arrangement};
    for (const Run& run : flow.runs) {
        if (arrangement.columns) {
            shape.slack += area({run.thickness, total.width - run.length});
            continue;
        }
        for (const Size slot : std::span(flow.slots).subspan(run.first, run.count)) {
            shape.slack += area({slot.width, run.thickness - slot.height});
        }
    }
    return shape;
}

Flow Shapes::flow(const Part& part, Arrangement arrangement) const {
    Flow flow;
    fill_slots(part, arrangement, flow);
    break_runs(arrangement, flow);
    return flow;
}

Size Shapes::wire_room(const Part& hub) const {
    int label = 0;
    for (const Part* child : hub.children) {
        label = std::max(label, metrics_.width(child->link, Font::small));
    }
    // A terminal has rows to spare but no columns, so there the label stands above the box.
    const int wire = metrics_.trunk + metrics_.stub;
    return metrics_.in_cells() ? Size{wire, label > 0 ? 1 : 0} : Size{wire + label, 0};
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
    const int across = static_cast<int>(std::max(part.upper_row, part.children.size() - part.upper_row));
    return {.size = {across * (chip.width + mesh_gap), 2 * chip.height + mesh_span(part)}};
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
