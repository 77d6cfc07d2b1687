#include "render/block/sheet.hpp"

#include <algorithm>

namespace topofile::drawing::block {
namespace {

constexpr int swatch_width = 16;
constexpr int swatch_height = 11;
constexpr int swatch_room = swatch_width + 6;
constexpr int column_gap = 14;

/// Writes a text in as many lines as it needs, and returns the y below them.
int write_lines(Item& item, std::string_view text, Font font, Color color, Rect area, const Spacing& spacing) {
    const int height = spacing.in_cells() ? 1 : font_size(font) + spacing.line - font_size(Font::small);
    for (; !text.empty(); area.y += height) {
        const std::string_view line = take_line(text, area.width, font, spacing.medium);
        item.labels.push_back({.rect = {area.x, area.y, spacing.width(line, font), height},
                               .text = std::string(line),
                               .font = font,
                               .color = color});
    }
    return area.y;
}

void draw_swatch(const KeyEntry& entry, Rect at, const Palette& palette, Item& legend) {
    const Paint paint = palette.paint(entry.tone);
    const int y = at.y + at.height / 2;
    if (entry.swatch == Swatch::box) {
        // A switch has nearly the colour of a package, and is known by its round ends.
        const int radius = entry.tone == Tone::pci_switch ? at.height / 2 : 3;
        legend.boxes.push_back({.rect = at, .radius = radius, .fill = paint.fill, .stroke = paint.stroke});
    } else if (entry.swatch == Swatch::ghost) {
        legend.boxes.push_back(
            {.rect = at, .radius = 3, .fill = palette.paper, .stroke = palette.wire, .outline = Outline::dashed});
    } else {
        const Paint gpu = palette.paint(Tone::gpu);
        legend.wires.push_back({.points = {{at.x, y}, {at.right(), y}},
                                .color = entry.swatch == Swatch::wire   ? palette.wire
                                         : entry.swatch == Swatch::mesh ? gpu.accent
                                                                        : gpu.stroke,
                                .width = entry.wire_width});
    }
}

/// Entries stand in columns, and one that is too long takes a row. The short ones of wires follow each other closely.
int draw_entries(const std::vector<KeyEntry>& key, Rect area, const Spacing& spacing, const Palette& palette,
                 Item& legend) {
    const int indent = spacing.in_cells() ? 0 : swatch_room;
    const int gap = spacing.in_cells() ? 2 : column_gap;
    const auto width_of = [&](const KeyEntry& entry) { return indent + spacing.width(entry.text, Font::small); };
    const auto fits_a_third = [&](const KeyEntry& entry) { return 3 * width_of(entry) + 2 * gap <= area.width; };
    const int pitch = (area.width + gap) / (std::ranges::all_of(key, fits_a_third) ? 3 : 2);
    int wires = -gap;
    for (const KeyEntry& entry : key) {
        wires += entry.swatch == Swatch::wire ? width_of(entry) + gap : 0;
    }
    int x = 0;
    int top = area.y;
    int foot = area.y;
    bool after_wire = false;
    for (const KeyEntry& entry : key) {
        const bool is_wire = entry.swatch == Swatch::wire;
        x = is_wire && after_wire ? x : (x + pitch - 1) / pitch * pitch;
        if (x > 0 && x + (is_wire && !after_wire ? wires : width_of(entry)) > area.width) {
            x = 0;
            top = foot + spacing.stack_gap * 3 / 5;
        }
        if (!spacing.in_cells()) {
            draw_swatch(entry, {area.x + x, top + (spacing.line - swatch_height) / 2, swatch_width, swatch_height},
                        palette, legend);
        }
        foot = std::max(foot, write_lines(legend, entry.text, Font::small, palette.ink,
                                          {area.x + x + indent, top, area.width - x - indent}, spacing));
        x += width_of(entry) + gap;
        after_wire = is_wire;
    }
    return foot;
}

int draw_marks(const Diagram& diagram, Rect area, const Spacing& spacing, Scene& scene) {
    Item list{.id = "marks", .sort = "marks", .bounds = area};
    int y = area.y;
    for (const ListedMark& mark : diagram.marks) {
        const std::string letter = spacing.in_cells() ? "[" + mark.letter + "]" : mark.letter;
        const int width = spacing.width(letter, Font::label);
        const Rect chip{area.x, y, spacing.in_cells() ? width : std::max(swatch_width, width + 4), spacing.line};
        if (!spacing.in_cells()) {
            list.boxes.push_back({.rect = chip,
                                  .radius = 3,
                                  .fill = scene.palette.paint(mark.note.tone).accent,
                                  .outline = Outline::none});
        }
        list.labels.push_back({.rect = {chip.x + (chip.width - width) / 2, y, width, spacing.line},
                               .text = letter,
                               .font = Font::label,
                               .color = scene.palette.paper,
                               .anchor = Anchor::middle});
        const int x = chip.right() + (spacing.in_cells() ? 1 : swatch_room - swatch_width);
        y = write_lines(list, mark.note.text, Font::small, scene.palette.ink, {x, y, area.right() - x}, spacing) +
            spacing.stack_gap * 3 / 5;
    }
    list.bounds.height = y - area.y;
    scene.items.push_back(std::move(list));
    return y + spacing.drop / 2 + spacing.touch();
}

}  // namespace

int draw_heading(const Diagram& diagram, Object machine, Rect area, const Spacing& spacing, Faces& faces,
                 Scene& scene) {
    Item& item = faces.add_item({.sort = "machine", .objects = {machine}, .bounds = area, .marks = diagram.notes});
    int y = write_lines(item, diagram.title, Font::headline, scene.palette.ink, area, spacing);
    y = write_lines(item, diagram.summary, Font::small, scene.palette.muted,
                    {area.x, y + spacing.stack_gap / 2, area.width}, spacing);
    item.bounds.height = y - area.y;
    return y + spacing.drop * 3 / 4 + spacing.touch();
}

int draw_far_memory(Diagram& diagram, Rect area, const Spacing& spacing, Faces& faces) {
    int need = 1;
    for (const Face& memory : diagram.far_memories) {
        need = std::max(need, faces.width(memory, 0));
    }
    const int count = static_cast<int>(diagram.far_memories.size());
    const int across = std::max(1, std::min(count, (area.width + spacing.gap) / (need + spacing.gap)));
    const int pitch = (area.width + spacing.gap) / across;
    int top = area.y;
    int foot = area.y;
    for (int index = 0; index < count; ++index) {
        Face& memory = diagram.far_memories[static_cast<std::size_t>(index)];
        top = index % across != 0 ? top : foot + (index == 0 ? spacing.drop * 3 / 4 : spacing.stack_gap);
        memory.wording = need <= area.width ? 0 : memory.wordings.size() - 1;
        memory.rect = {area.x + index % across * pitch, top, pitch - spacing.gap};
        memory.rect.height = faces.height(memory);
        faces.draw(memory, std::nullopt);
        foot = std::max(foot, memory.rect.bottom());
    }
    return foot;
}

int draw_key(const Diagram& diagram, bool with_key, Rect area, const Spacing& spacing, Scene& scene) {
    const int above = area.y;
    area.y += spacing.drop;
    if (!diagram.marks.empty()) {
        area.y = draw_marks(diagram, area, spacing, scene);
    }
    if (!with_key || (diagram.key.empty() && diagram.footnotes.empty())) {
        return diagram.marks.empty() ? above : scene.items.back().bounds.bottom();
    }
    Item legend{.id = "legend", .sort = "legend", .tooltip = "Legend", .bounds = area};
    int y =
        draw_entries(diagram.key, area, spacing, scene.palette, legend) + (diagram.key.empty() ? 0 : spacing.stack_gap);
    std::string footnotes;
    for (const std::string& footnote : diagram.footnotes) {
        footnotes += (footnotes.empty() ? "" : " ") + footnote + ".";
    }
    y = write_lines(legend, footnotes, Font::small, scene.palette.muted, {area.x, y, area.width}, spacing);
    legend.bounds.height = y - area.y;
    scene.items.push_back(std::move(legend));
    return y;
}

}  // namespace topofile::drawing::block
