#include <algorithm>

#include "render/layout/shapes.hpp"

namespace topofile::drawing {
namespace {

/// How many children to try in a run: every small number, and ever fewer of the large ones.
std::size_t next_count(std::size_t count, std::size_t all) {
    return count == all ? all + 1 : std::min(all, count < 8 ? count + 1 : count + count / 3 / 2 * 2);
}

}  // namespace

Pattern pattern_of(const Part& part, Arrangement arrangement, const Flow& flow) {
    const std::size_t abreast =
        arrangement.columns ? flow.runs.size() : std::ranges::max(flow.runs, {}, &Run::count).count;
    return {.abreast = abreast == part.children.size() ? SIZE_MAX : abreast,
            .on_trunks = part.form == Form::hub && arrangement.columns};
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
    const auto wanted = patterns_.find(kin_of(part));
    std::vector<Shape> shapes;
    std::vector<Shape> in_pattern;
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
                        const bool follows =
                            wanted != patterns_.end() && wanted->second == pattern_of(part, shape.arrangement, flow);
                        (follows ? in_pattern : shapes).push_back(shape);
                    }
                    if (head == tail) {
                        break;
                    }
                }
            }
        }
    }
    return best_of(std::move(in_pattern.empty() ? shapes : in_pattern));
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

}  // namespace topofile::drawing
