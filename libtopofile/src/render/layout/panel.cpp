#include "render/layout/panel.hpp"

#include <algorithm>
#include <map>

namespace topofile::drawing {
namespace {

constexpr int bar_line = 14;
constexpr int panel_padding = 5;
constexpr int number_height = 11;

}  // namespace

Panel::Panel(const Weave& weave, std::vector<int> stems, int width, int lane, Medium medium)
    : weave_(weave), stems_(std::move(stems)), lane_(lane), medium_(medium) {
    if (!weave.strands.empty()) {
        fill_lanes();
        return;
    }
    for (std::string_view rest = weave.text; !rest.empty();) {
        text_.emplace_back(take_line(rest, width - (in_cells() ? 2 : 4), Font::label, medium));
    }
}

/// Short lines come first, so that a regular mesh makes a regular pattern.
void Panel::fill_lanes() {
    for (const Strand& strand : weave_.strands) {
        const auto [left, right] = std::minmax(stems_[strand.one], stems_[strand.other]);
        lines_.push_back({.left = left, .right = right, .count = strand.count});
        numbered_ = numbered_ || strand.count > (in_cells() ? 1 : 2);
    }
    std::vector<int> sorted = stems_;
    std::ranges::sort(sorted);
    std::ranges::sort(lines_, {}, [&](const Line& line) {
        return std::pair(std::ranges::lower_bound(sorted, line.right) - std::ranges::lower_bound(sorted, line.left),
                         line.left);
    });
    // For each lane, the left ends of its lines by their right ends.
    std::vector<std::map<int, int>> taken;
    for (Line& line : lines_) {
        const auto lane = std::ranges::find_if(taken, [&](const std::map<int, int>& ends) {
            const auto next = ends.lower_bound(line.left);
            return next == ends.end() || next->second > line.right;
        });
        line.lane = static_cast<int>(lane - taken.begin());
        (lane == taken.end() ? taken.emplace_back() : *lane).emplace(line.right, line.left);
    }
    lanes_ = static_cast<int>(taken.size());
    lane_ = numbered_ && !in_cells() ? std::max(lane_, number_height) : lane_;
}

int Panel::height() const {
    const int rows = static_cast<int>(text_.size());
    return in_cells() ? rows + lanes_ + 2 : rows * bar_line + lanes_ * lane_ + 2 * panel_padding;
}

void Panel::draw(Rect area, int top, const Palette& palette, Item& item) const {
    const bool of_gpus = weave_.tone == Tone::gpu_switch;
    const Paint own = palette.paint(weave_.tone);
    const Paint stem = of_gpus ? palette.paint(Tone::gpu) : own;
    item.boxes.push_back({.rect = area, .radius = 4, .fill = own.fill, .stroke = own.stroke});

    const auto y_of = [&](const Line& line) {
        return area.y + (in_cells() ? 1 : panel_padding) + line.lane * lane_ + lane_ / 2;
    };
    for (std::size_t index = 0; index < stems_.size(); ++index) {
        const int x = stems_[index];
        if (weave_.stems[index].lost) {
            item.wires.push_back({.points = {{x, top}, {x, area.y}},
                                  .color = palette.paint(Tone::error).accent,
                                  .width = 2,
                                  .dashed = true});
        } else if (lines_.empty()) {
            item.wires.push_back({.points = {{x, top}, {x, area.y}}, .color = stem.stroke, .width = of_gpus ? 5 : 3});
        } else {
            int end = area.y;
            for (const Line& line : lines_) {
                end = line.left == x || line.right == x ? std::max(end, y_of(line)) : end;
            }
            // Inside the panel it is a box, so that it lies behind the dots.
            item.wires.push_back({.points = {{x, top}, {x, in_cells() ? end : area.y}}, .color = stem.stroke});
            if (!in_cells()) {
                item.boxes.push_back(
                    {.rect = {x, area.y + 1, 1, end - area.y}, .fill = stem.blank_tile, .outline = Outline::none});
            }
        }
    }
    for (const Line& line : lines_) {
        draw_line(line, y_of(line), palette, item);
    }
    const int row = in_cells() ? 1 : bar_line;
    int y = area.y + (area.height - static_cast<int>(text_.size()) * row) / 2;
    for (const std::string& text : text_) {
        const int width = text_width(text, Font::label, medium_);
        item.labels.push_back({.rect = {area.x + (area.width - width) / 2, y, width, row},
                               .text = text,
                               .font = Font::label,
                               .color = own.title,
                               .anchor = Anchor::middle});
        y += row;
    }
}

void Panel::draw_line(const Line& line, int y, const Palette& palette, Item& item) const {
    const Color color = palette.paint(line.count == 0 ? Tone::error : Tone::gpu).accent;
    const auto stroke = [&](int left, int right, int offset, int width) {
        item.wires.push_back({.points = {{left, y + offset}, {right, y + offset}},
                              .color = color,
                              .width = width,
                              .dashed = line.count == 0});
    };
    const auto write = [&](int x, const std::string& text) {
        const int height = in_cells() ? 1 : number_height;
        item.labels.push_back({.rect = {x, y - height / 2, text_width(text, Font::label, medium_), height},
                               .text = text,
                               .font = Font::label,
                               .color = palette.paint(Tone::gpu).title});
    };
    if (line.count == 0 ? in_cells() : line.count > 1 && numbered_) {
        // The number stands in a gap of the line, before the next stem.
        int next = line.right;
        for (const int x : stems_) {
            next = x > line.left ? std::min(next, x) : next;
        }
        std::string number = std::to_string(line.count);
        const int width = text_width(number, Font::label, medium_);
        const int x = (line.left + next - width + 1) / 2;
        const int clear = in_cells() ? 0 : 2;
        stroke(line.left, x - clear, 0, 3);
        stroke(x + width + clear - (in_cells() ? 1 : 0), line.right, 0, 3);
        write(x, number);
    } else if (line.count == 2) {
        stroke(line.left, line.right, -2, 2);
        stroke(line.left, line.right, 2, 2);
    } else {
        stroke(line.left, line.right, 0, 2);
    }
    const int radius = lane_ < number_height ? 3 : 4;
    for (const int x : {line.left, line.right}) {
        if (in_cells()) {
            write(x, "o");
        } else {
            item.boxes.push_back({.rect = {x - radius, y - radius, 2 * radius + 1, 2 * radius},
                                  .radius = radius,
                                  .fill = color,
                                  .outline = Outline::none});
        }
    }
}

}  // namespace topofile::drawing
