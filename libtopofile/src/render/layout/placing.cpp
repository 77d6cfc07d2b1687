#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <numeric>

#include "base/lists.hpp"
#include "render/layout/item_ids.hpp"
#include "render/layout/layout.hpp"
#include "render/layout/panel.hpp"
#include "render/layout/typesetting.hpp"

namespace topofile::drawing {
namespace {

using Within = std::optional<std::size_t>;

/// Stretches lengths so that, with their gaps, they come to `total`.
void stretch(std::vector<int>& lengths, int gap, int total) {
    std::int64_t sum = std::accumulate(lengths.begin(), lengths.end(), std::int64_t{0});
    std::int64_t spare = total - sum - gap * (static_cast<std::int64_t>(lengths.size()) - 1);
    for (int& length : lengths) {
        const std::int64_t share = spare * length / sum;
        spare -= share;
        sum -= length;
        length += static_cast<int>(share);
    }
}

/// Packages and the like grow to the height of their neighbours; the rest would only look empty.
bool grows_down(const Part& part) {
    return part.form == Form::box && part.tone <= Tone::group && !part.children.empty();
}

class Placer {
public:
    Placer(const Shapes& shapes, const Metrics& metrics, Scene& scene, std::vector<Choice>* choices)
        : shapes_(shapes), metrics_(metrics), palette_(scene.palette), items_(scene.items), choices_(choices) {}

    Rect place_page(const Part& page, const Shape& shape, int width) {
        // The title may wrap less than it did.
        const int head = shapes_.head_height(page, width);
        const int rest = shape.size.height - shapes_.head_height(page, shape.size.width);
        const Rect area{metrics_.margin, metrics_.margin, width, head + rest};
        set_caption(page, metrics_, area, palette_, add_item(page, {area.x, area.y, width, head}, std::nullopt));
        place_stacked(page, shape.arrangement, {area.x, area.y + head, width, rest}, std::nullopt);
        return area;
    }

private:
    void place(const Part& part, Rect room, Within within) {
        if (part.form == Form::pack) {
            const Arrangement arrangement = shapes_.filling(part, {room.width, room.height}).arrangement;
            const std::vector<Rect> slots = slots_of(part, arrangement, room);
            for (std::size_t index = 0; index < slots.size(); ++index) {
                place(*part.children[index], slots[index], within);
            }
            return;
        }
        if (part.form == Form::hub) {
            place_hub(part, room, within);
            return;
        }
        const Rect front = add_box(part, room, within);
        if (!part.children.empty()) {
            const int head = shapes_.head_height(part, room.width);
            const Rect inside{front.x + metrics_.pad_side, front.y + head, front.width - 2 * metrics_.pad_side,
                              front.height - head - shapes_.foot_height()};
            if (part.form == Form::mesh) {
                place_mesh(part, inside, items_.size() - 1);
            } else {
                place_stacked(part, shapes_.filling(part, {room.width, room.height}).arrangement, inside,
                              items_.size() - 1);
            }
        }
    }

    /// The last band gets the height that is left over.
    void place_stacked(const Part& part, Arrangement arrangement, Rect room, Within within) {
        int y = room.y;
        for (const Part* band : part.children) {
            const int planned = std::min(shapes_.within_width(*band, arrangement.thickness).size.height,
                                         shapes_.within_width(*band, room.width).size.height);
            const int height = band == part.children.back() ? room.bottom() - y : planned;
            place(*band, {room.x, y, room.width, height}, within);
            y += height + metrics_.gap.height;
        }
    }

    [[nodiscard]] std::vector<Rect> slots_of(const Part& part, Arrangement arrangement, Rect room) const {
        const Flow flow = shapes_.flow(part, arrangement);
        if (choices_ != nullptr && part.children.size() > 1) {
            choices_->push_back({&part, pattern_of(part, arrangement, flow)});
        }
        const bool columns = arrangement.columns;
        const bool down = std::ranges::all_of(part.children, [](const Part* child) { return grows_down(*child); });
        const Size gap = metrics_.gap;
        std::vector<int> thicknesses = mapped(flow.runs, &Run::thickness);
        if (columns && flow.runs.size() == part.children.size()) {
            even_out(part.children, thicknesses, room.width);
        }
        if (columns || down) {
            stretch(thicknesses, columns ? gap.width : gap.height, columns ? room.width : room.height);
        }
        std::vector<Rect> slots;
        int across = 0;
        for (std::size_t number = 0; number < flow.runs.size(); ++number) {
            const Run& run = flow.runs[number];
            const auto own = std::span(flow.slots).subspan(run.first, run.count);
            std::vector<int> lengths = mapped(own, columns ? &Size::height : &Size::width);
            if (!columns) {
                even_out(std::span(part.children).subspan(run.first, run.count), lengths, room.width);
            }
            if (!columns || down) {
                stretch(lengths, columns ? gap.height : gap.width, columns ? room.height : room.width);
            }
            int along = 0;
            for (const int length : lengths) {
                slots.push_back(columns ? Rect{room.x + across, room.y + along, thicknesses[number], length}
                                        : Rect{room.x + along, room.y + across, length, thicknesses[number]});
                along += length + (columns ? gap.height : gap.width);
            }
            if (!columns) {
                shorten_leaves(std::span(part.children).subspan(run.first, run.count),
                               std::span(slots).last(run.count));
            }
            across += thicknesses[number] + (columns ? gap.width : gap.height);
        }
        return slots;
    }

    /// Makes the twins in a row equally wide, if there is room.
    void even_out(std::span<Part* const> row, std::vector<int>& widths, int room) const {
        std::map<std::uint64_t, int> widest;
        for (std::size_t index = 0; index < row.size(); ++index) {
            int& width = widest[shapes_.kin_of(*row[index])];
            width = std::max(width, widths[index]);
        }
        std::vector<int> even = mapped(row, [&](const Part* part) { return widest.at(shapes_.kin_of(*part)); });
        const auto gaps = metrics_.gap.width * (static_cast<std::int64_t>(row.size()) - 1);
        if (std::accumulate(even.begin(), even.end(), gaps) <= room) {
            widths = std::move(even);
        }
    }

    /// The plain boxes of a row share one height, but do not take that of a tree beside them.
    void shorten_leaves(std::span<Part* const> row, std::span<Rect> slots) const {
        int height = 0;
        for (std::size_t index = 0; index < row.size(); ++index) {
            if (row[index]->children.empty()) {
                height = std::max(height, shapes_.within_width(*row[index], slots[index].width).size.height);
            }
        }
        for (std::size_t index = 0; index < row.size(); ++index) {
            slots[index].height = row[index]->children.empty() ? height : slots[index].height;
        }
    }

    void place_hub(const Part& hub, Rect room, Within within) {
        const Arrangement arrangement = shapes_.filling(hub, {room.width, room.height}).arrangement;
        const int head = shapes_.head_height(hub, room.width);
        const Rect own{room.x, room.y, room.width, head};
        add_box(hub, own, within);
        const std::size_t item = items_.size() - 1;
        // In cells a wire ends on a border, and in pixels beside it.
        const int start = own.bottom() - (metrics_.in_cells() ? 1 : 0);
        const int below = head + (arrangement.columns ? metrics_.gap.height : metrics_.drop);
        std::vector<Rect> slots = slots_of(hub, arrangement, {room.x, room.y + below, room.width, room.height - below});
        const Size wire = shapes_.wire_room(hub);
        for (std::size_t index = 0; index < slots.size(); ++index) {
            const Part& child = *hub.children[index];
            Rect slot = slots[index];
            if (arrangement.columns) {
                const int trunk = slot.x + metrics_.trunk;
                slot = {slot.x + wire.width, slot.y + wire.height, slot.width - wire.width, slot.height - wire.height};
                const int y = slot.y + (metrics_.in_cells() ? 1 : metrics_.line_height + 1);
                add_wire(item, child, {{trunk, start}, {trunk, y}, {slot.x, y}},
                         {trunk + (metrics_.in_cells() ? metrics_.stub : metrics_.stub / 2), slot.y - wire.height});
            } else {
                const int x = slot.x + (metrics_.in_cells() ? metrics_.trunk : slot.width / 2);
                add_wire(item, child, {{x, start}, {x, slot.y}},
                         {x + (metrics_.in_cells() ? metrics_.stub : metrics_.stub / 2),
                          own.bottom() + (metrics_.drop - metrics_.line_height) / 2});
            }
            place(child, slot, within);
        }
    }

    void add_wire(std::size_t item, const Part& child, std::vector<Point> points, Point label) {
        items_[item].wires.push_back({.points = std::move(points), .color = palette_.wire, .dashed = child.ghost});
        if (!child.link.empty()) {
            items_[item].labels.push_back(
                {.rect = {label.x, label.y, metrics_.width(child.link, Font::small), metrics_.line_height},
                 .text = child.link,
                 .font = Font::small,
                 .color = palette_.muted});
        }
    }

    void place_mesh(const Part& mesh, Rect room, std::size_t item) {
        const Size chip = shapes_.chip_size(mesh);
        const auto count = static_cast<int>(mesh.children.size());
        const int pitch = (room.width + chip_gap) / count;
        const int width = std::min(pitch - chip_gap, 2 * chip.width);
        std::vector<int> stems;
        for (const Part* const member : mesh.children) {
            const int slot = room.x + (room.width + chip_gap) % count / 2 + pitch * static_cast<int>(stems.size());
            stems.push_back(slot + (pitch - chip_gap) / 2);
            add_box(*member, {stems.back() - width / 2, room.y, width, chip.height}, item);
        }
        const Panel panel(*mesh.weave, std::move(stems), room.width, mesh_lane, metrics_.medium);
        const int top = room.y + chip.height;
        panel.draw({room.x, top + stem_length, room.width, panel.height()}, top, palette_, items_[item]);
    }

    /// Returns the front box, which is smaller than `rect` if copies stand behind it.
    Rect add_box(const Part& part, Rect rect, Within within) {
        Item& item = add_item(part, rect, within);
        const int stack = shapes_.stack_of(part);
        const Paint paint = palette_.paint(part.tone);
        Box box{.rect = {rect.x, rect.y, rect.width - stack, rect.height - stack},
                .radius = part.form == Form::hub || part.children.empty() ? 4 : 6,
                .fill = part.ghost ? palette_.paper : paint.fill,
                .stroke = paint.stroke};
        for (int offset = stack; offset > 0; offset -= stack / 2) {
            item.boxes.push_back(box);
            item.boxes.back().rect.x += offset;
            item.boxes.back().rect.y += offset;
        }
        const auto& notes = part.caption.notes;
        const Tone mark = notes.empty() ? Tone::rank : std::ranges::max_element(notes, {}, &Note::tone)->tone;
        box.stroke = mark == Tone::rank ? box.stroke : palette_.paint(mark).accent;
        box.outline = part.ghost ? Outline::dashed : mark == Tone::rank ? Outline::plain : Outline::heavy;
        item.boxes.push_back(box);
        if (choices_ == nullptr) {
            set_caption(part, metrics_,
                        {rect.x + metrics_.pad_side, rect.y + metrics_.pad_top, box.rect.width - 2 * metrics_.pad_side},
                        palette_, item);
        }
        return box.rect;
    }

    Item& add_item(const Part& part, Rect bounds, Within within) {
        Item& item = items_.emplace_back(Item{.objects = part.objects,
                                              .bounds = bounds,
                                              .within = within,
                                              .marks = part.caption.notes,
                                              .ghost = part.ghost,
                                              .name = part.caption.title});
        const auto first = part.objects.empty() ? std::nullopt : std::optional(part.objects.front());
        item.sort = part.form == Form::page ? "machine"
                    : part.weave            ? "group fabric"
                                            : sort_of(part.tone, first, part.ghost);
        if (choices_ == nullptr) {
            ids_.identify(item, part.ghost ? "golden:" : part.band == Band::fabric ? "link:" : "");
        }
        return item;
    }

    const Shapes& shapes_;
    const Metrics& metrics_;
    const Palette& palette_;
    std::vector<Item>& items_;
    /// If it is given, only these are wanted.
    std::vector<Choice>* choices_;
    ItemIds ids_;
};

}  // namespace

Rect place_page(const Part& page, const Shape& shape, const Shapes& shapes, const Metrics& metrics, int width,
                Scene& scene, std::vector<Choice>* choices) {
    return Placer(shapes, metrics, scene, choices).place_page(page, shape, width);
}

}  // namespace topofile::drawing
