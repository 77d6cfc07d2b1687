#include "render/block/faces.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "model/selector.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing::block {
namespace {

bool holds_cores(const Face& face) { return face.tone == Tone::core || face.tone == Tone::small_core; }
bool is_pill(const Face& face) { return face.tone == Tone::pci_switch || face.tone == Tone::host_bridge; }

/// Cores that one rank has all to itself take its colour.
bool is_one_ranks(const Face& face) {
    return holds_cores(face) && face.shares.size() == 1 && face.shares.front().part.empty();
}

Font font_of(const Face& face, std::size_t line, const Lines& lines) {
    // A name may be broken before its number.
    const bool goes_on =
        line == 1 && face.tone == Tone::gpu && lines.front() == "GPU" && face.wordings[1].front() != "GPU";
    return (line == 0 || goes_on) && !holds_cores(face) && !is_pill(face) ? Font::label : Font::small;
}

CpuSet ranks_of(const Face& face) {
    CpuSet ranks;
    for (const Share& share : face.shares) {
        ranks.add(share.rank);
    }
    return ranks;
}

/// The fewest characters that its ranks can be given in.
std::string bare_ranks(const Face& face) {
    const CpuSet ranks = ranks_of(face);
    return ranks.ranges().size() == 1 || ranks.size() == 2 ? ranks.to_string() : count_of(ranks.size(), "rank");
}

Tone worst_mark(const Face& face) { return std::ranges::max(face.notes, {}, &Note::tone).tone; }

}  // namespace

Spacing spacing_for(Medium medium, const Economy& economy) {
    const auto across = [&](int roomy, int tight) { return economy.tight ? tight : roomy; };
    const auto down = [&](int roomy, int low) { return economy.low ? low : roomy; };
    // clang-format off
    if (medium == Medium::cells) {
        return {.medium = medium, .line = 1, .pad_side = across(2, 1), .pad_top = 1, .frame_side = 1, .frame_top = 1,
                .gap = across(1, 0), .host_gap = across(2, 1), .drop = 1, .stub = across(2, 1), .inset = 1, .lane = 1,
                .gpu_width = 15};
    }
    return {.margin = economy.tight || economy.low ? 8 : 16, .line = down(14, 13), .pad_side = across(6, 3),
            .pad_top = down(4, 3), .frame_side = across(5, 4), .frame_top = down(5, 3), .gap = across(5, 3),
            .host_gap = across(18, 10), .stack_gap = down(5, 3), .drop = down(16, 10), .stub = across(9, 6),
            .inset = across(8, 5), .lane = down(15, 10), .gpu_width = 96, .gpu_height = down(38, 28),
            .leaf_width = across(54, 0)};
    // clang-format on
}

bool Faces::has_letters_beside(const Face& face) const {
    return !face.letters.empty() && face.shares.empty() && !face.memory &&
           width(face, face.wording) + letters_width(face) <= face.rect.width;
}

int Faces::letters_width(const Face& face) const {
    return face.letters.empty() ? 0 : spacing_.width(face.letters, Font::label) + (spacing_.in_cells() ? 2 : 8);
}

int Faces::width(const Face& face, std::size_t wording) const {
    const Lines& lines = face.wordings.at(wording);
    int width = 0;
    for (std::size_t line = 0; line < lines.size(); ++line) {
        width = std::max(width, spacing_.width(lines[line], font_of(face, line, lines)));
    }
    width = face.tone == Tone::package || face.tone == Tone::group
                ? width + letters_width(face) + 2 * spacing_.frame_side
                : std::max(width, letters_width(face));
    if (!face.shares.empty()) {
        width = std::max(width, spacing_.width((is_one_ranks(face) ? "rank " : "") + bare_ranks(face), Font::label));
    }
    if (face.memory) {
        width = std::max(width, spacing_.width(fmt::format("NUMA {}", selector_number(*face.memory)), Font::small) + 2 -
                                    2 * spacing_.touch());
    }
    return width + 2 * spacing_.pad_side;
}

int Faces::height(const Face& face) const {
    const int strips = (face.shares.empty() ? 0 : 1) + (face.letters.empty() || has_letters_beside(face) ? 0 : 1) +
                       (face.memory ? 1 : 0);
    const int roomier = (holds_cores(face) || face.tone == Tone::memory) && spacing_.pad_top > 3 ? 2 : 0;
    return static_cast<int>(face.wordings.at(face.wording).size()) * spacing_.line +
           strips * (strip_height() + (spacing_.in_cells() ? 0 : 2)) + 2 * (spacing_.pad_top + roomier);
}

Item& Faces::add_item(Item item) {
    ids_.identify(item, item.ghost ? "golden:" : "");
    return scene_.items.emplace_back(std::move(item));
}

Item& Faces::add_box(const Face& face, std::optional<std::size_t> within, int radius) {
    const Palette& palette = scene_.palette;
    const Paint paint = palette.paint(face.tone);
    const auto object = face.objects.empty() ? std::nullopt : std::optional(face.objects.front());
    Item& item = add_item({.sort = sort_of(face.tone, object, face.ghost),
                           .objects = face.objects,
                           .bounds = face.rect,
                           .within = within,
                           .marks = face.notes,
                           .ghost = face.ghost,
                           .name = face.wordings[1].empty() ? "" : face.wordings[1].front()});
    Box box{
        .rect = face.rect, .radius = radius, .fill = face.ghost ? palette.paper : paint.fill, .stroke = paint.stroke};
    if (holds_cores(face)) {
        box.fill = is_one_ranks(face) ? palette.of_rank(face.shares.front().rank) : paint.tile;
        box.outline = Outline::none;
    }
    if (face.is_marked()) {
        box.stroke = palette.paint(worst_mark(face)).accent;
        box.outline = Outline::heavy;
    }
    box.outline = face.ghost ? Outline::dashed : box.outline;
    item.boxes.push_back(box);
    return item;
}

void Faces::write(Item& item, std::string text, Font font, Color color, Rect area) const {
    const int width = spacing_.width(text, font);
    item.labels.push_back({.rect = {area.x + (area.width - width) / 2, area.y, width, area.height},
                           .text = std::move(text),
                           .font = font,
                           .color = color,
                           .anchor = Anchor::middle});
}

void Faces::chip(Item& item, std::string text, Color fill, Color ink, Rect area) const {
    if (!spacing_.in_cells()) {
        item.boxes.push_back({.rect = area, .radius = 3, .fill = fill, .outline = Outline::none});
    }
    write(item, std::move(text), Font::label, ink, area);
}

void Faces::draw_letters(const Face& face, Item& item, Rect area) const {
    chip(item, spacing_.in_cells() ? "[" + face.letters + "]" : face.letters,
         scene_.palette.paint(worst_mark(face)).accent, scene_.palette.paper, area);
}

void Faces::draw_shares(const Face& face, Item& item, Rect area) const {
    const Palette& palette = scene_.palette;
    const auto count = static_cast<int>(face.shares.size());
    const auto slice = [&](int index, int gap, int height) {
        const int left = (area.width + gap) * index / count;
        return Rect{area.x + left, area.y, (area.width + gap) * (index + 1) / count - left - gap, height};
    };
    for (int words = 2; words >= 0 && (count == 1 || !spacing_.in_cells()); --words) {
        const Lines texts = mapped(face.shares, [&](const Share& share) {
            return phrases({fmt::format("{}{}", words > 0 ? "rank " : "", share.rank), words > 1 ? share.part : ""});
        });
        // As if each had the longest number, so that twins look alike.
        const int more_digits = count == 1 && words == 0
                                    ? 0
                                    : spacing_.width(fmt::to_string(ranks_ - 1), Font::label) -
                                          spacing_.width(fmt::to_string(face.shares.back().rank), Font::label);
        const int room =
            slice(0, 2, 0).width - more_digits - (count > 1 || (words > 0 && !spacing_.in_cells()) ? 3 : 0);
        if (std::ranges::all_of(texts,
                                [&](const std::string& text) { return spacing_.width(text, Font::label) <= room; })) {
            for (int index = 0; index < count; ++index) {
                const auto place = static_cast<std::size_t>(index);
                chip(item, texts[place], palette.of_rank(face.shares[place].rank), palette.paper,
                     slice(index, 2, area.height));
            }
            return;
        }
    }
    // Too many for a number on each: a band of their colours, and their numbers together.
    const int band = spacing_.in_cells() ? 0 : 3;
    for (int index = 0; index < count && band > 0 && count * 2 <= area.width; ++index) {
        item.boxes.push_back({.rect = slice(index, 0, band),
                              .fill = palette.of_rank(face.shares[static_cast<std::size_t>(index)].rank),
                              .outline = Outline::none});
    }
    const std::string listed = "ranks " + number_list(ranks_of(face));
    write(item, spacing_.width(listed, Font::label) <= area.width ? listed : bare_ranks(face), Font::label, palette.ink,
          {area.x, area.y + band, area.width, area.height - band / 2});
}

std::size_t Faces::draw(const Face& face, std::optional<std::size_t> within) {
    const Palette& palette = scene_.palette;
    const Paint paint = palette.paint(face.tone);
    const Rect rect = face.rect;
    const std::size_t index = scene_.items.size();
    Item& item = add_box(face, within, is_pill(face) ? (spacing_.inset < 8 ? 7 : 10) : 4);

    // Strips are stacked from the foot up, and the words stand in the middle of what is left.
    const int edge = spacing_.in_cells() ? 1 : 3;
    int foot = rect.bottom() - edge;
    const auto next_strip = [&] {
        const Rect strip{rect.x + edge, foot - strip_height(), rect.width - 2 * edge, strip_height()};
        foot = strip.y - (spacing_.in_cells() ? 0 : 2);
        return strip;
    };
    const int beside = has_letters_beside(face) ? letters_width(face) : 0;
    if (beside > 0) {
        draw_letters(face, item,
                     {rect.right() - edge - beside - (spacing_.in_cells() ? 0 : 1),
                      rect.y + (rect.height - spacing_.line) / 2, beside, spacing_.line});
    } else if (!face.letters.empty()) {
        const Rect strip = next_strip();
        const int width = is_pill(face) ? letters_width(face) : strip.width;
        draw_letters(face, item, {strip.x + (strip.width - width) / 2, strip.y, width, strip.height});
    }
    const bool filled = is_one_ranks(face);
    if (!face.shares.empty() && !filled) {
        draw_shares(face, item, next_strip());
    }
    const Rect memory = face.memory ? next_strip() : Rect();
    const Lines& lines = face.wordings.at(face.wording);
    int y = (rect.y + edge + foot - (static_cast<int>(lines.size()) + (filled ? 1 : 0)) * spacing_.line) / 2;
    const auto next_line = [&] {
        return Rect{rect.x, std::exchange(y, y + spacing_.line), rect.width - beside, spacing_.line};
    };
    if (filled) {
        write(item, fmt::format("rank {}", face.shares.front().rank), Font::label, palette.paper, next_line());
    }
    for (std::size_t line = 0; line < lines.size(); ++line) {
        const Color color = filled ? palette.paper : holds_cores(face) && line > 0 ? palette.muted : paint.title;
        write(item, lines[line], font_of(face, line, lines), color, next_line());
    }
    if (face.memory) {
        const Paint own = palette.paint(Tone::memory);
        Item& node = add_item({.sort = sort_of(Tone::memory, face.memory, false),
                               .objects = {*face.memory},
                               .bounds = memory,
                               .within = index});
        if (!spacing_.in_cells()) {
            node.boxes.push_back({.rect = memory, .radius = 3, .fill = own.fill, .stroke = own.stroke});
        }
        write(node, fmt::format("NUMA {}", selector_number(*face.memory)), Font::small, own.title, memory);
    }
    return index;
}

std::size_t Faces::draw_frame(const Face& face, std::optional<std::size_t> within) {
    Item& item = add_box(face, within, face.tone == Tone::domain ? 5 : 7);
    const Rect rect = face.rect;
    const int side = spacing_.frame_side + (spacing_.in_cells() ? 1 : 2);
    for (const std::string& line : face.wordings[1]) {
        item.labels.push_back(
            {.rect = {rect.x + side, rect.y + spacing_.frame_top, spacing_.width(line, Font::label), spacing_.line},
             .text = line,
             .font = Font::label,
             .color = scene_.palette.ink});
    }
    if (const int width = letters_width(face); width > 0) {
        draw_letters(face, item, {rect.right() - side - width, rect.y + spacing_.frame_top, width, spacing_.line});
    }
    return scene_.items.size() - 1;
}

}  // namespace topofile::drawing::block
