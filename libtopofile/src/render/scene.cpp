#include "render/scene.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "model/kinds.hpp"

namespace topofile::drawing {
namespace {

constexpr int caption_margin = 18;

/// The lines of a caption, from a height of 0.
Item set_page_caption(std::string_view text, int width, Font font, Medium medium) {
    const int margin = medium == Medium::cells ? 0 : std::min(caption_margin, width / 4);
    const int line_height = medium == Medium::cells ? 1 : font_size(font) * 4 / 3;
    Item item{.id = "caption", .sort = "caption", .bounds = {margin, 0, width - 2 * margin}};
    const std::string plain = printable(text);
    for (std::string_view rest = trim(plain); !rest.empty(); item.bounds.height += line_height) {
        const std::string_view line = take_line(rest, item.bounds.width, font, medium);
        item.labels.push_back({.rect = {margin, item.bounds.height, text_width(line, font, medium), line_height},
                               .text = std::string(line),
                               .font = font});
    }
    return item;
}

int height_with_margin(const Item& caption) {
    return caption.labels.empty() ? 0 : caption.bounds.height + caption.bounds.x / 2;
}

}  // namespace

std::string sort_of(Tone tone, std::optional<Object> object, bool ghost) {
    constexpr KindSet telling{Kind::numa, Kind::dimm, Kind::die, Kind::cluster};
    std::string sort(class_name(tone));
    if (tone == Tone::small_core) {
        sort.insert(0, "core ");
    } else if (object && telling.contains(object->kind())) {
        sort.append(" ").append(to_string(object->kind()));
    } else if (object && object->kind() == Kind::cxl_region) {
        sort += " region";
    }
    return ghost ? sort + " ghost" : sort;
}

void append_caption(Scene& scene, std::string_view text, Font font, Medium medium) {
    Item caption = set_page_caption(text, scene.width, font, medium);
    if (caption.labels.empty()) {
        return;
    }
    caption.bounds.y = scene.height;
    for (Label& label : caption.labels) {
        label.rect.y += scene.height;
        label.color = scene.palette.ink;
    }
    scene.height += height_with_margin(caption);
    scene.items.push_back(std::move(caption));
}

Rect sheet_of(const Scene& scene) {
    if (!scene.paper) {
        return {0, 0, scene.width, scene.height};
    }
    const double aspect = scene.paper->width / scene.paper->height;
    const int width = std::max(scene.width, static_cast<int>(std::ceil(scene.height * aspect)));
    const int height = std::max(scene.height, static_cast<int>(std::ceil(scene.width / aspect)));
    return {(scene.width - width) / 2, (scene.height - height) / 2, width, height};
}

}  // namespace topofile::drawing
