#include "render/layout/typesetting.hpp"

#include <algorithm>
#include <utility>

#include "render/figure/words.hpp"

namespace topofile::drawing {
namespace {

constexpr int tile_gap = 3;
constexpr int blank_tile = 10;
constexpr int widest_tile = 120;
constexpr int inset = 4;

int tile_width(const std::vector<std::string>& texts, const Metrics& metrics) {
    int width = blank_tile;
    for (const std::string& text : texts) {
        width = std::max(width, metrics.width(text, Font::small) + 2 * tile_gap);
    }
    return width;
}

/// Measuring and setting share this, so they cannot disagree. Without an item it only measures.
class Typesetter {
public:
    Typesetter(const Metrics& metrics, Rect area, const Palette& palette, Item* item)
        : metrics_(metrics), area_(area), palette_(palette), item_(item) {}

    Size set(const Part& part) {
        const Caption& caption = part.caption;
        const bool page = part.form == Form::page;
        const Color title = page ? palette_.ink : palette_.paint(part.tone).title;
        const Font font = page ? Font::heading : Font::title;
        const int aside_at = metrics_.width(caption.title, font) + metrics_.word_gap;
        const bool long_row = !page && !caption.lines.empty() && area_.width >= metrics_.wrap_widths.back();
        const std::string everything = long_row ? phrases({caption.aside, phrases(caption.lines)}) : "";
        const auto fits_beside = [&](std::string_view text) {
            return !text.empty() && aside_at + metrics_.width(text, Font::body) <= area_.width;
        };
        const bool one_row = fits_beside(everything);
        const bool cramped = area_.width < metrics_.roomy && part.children.empty() &&
                             caption.aside.find(phrase_separator) != std::string::npos;
        const bool beside = one_row || (!cramped && fits_beside(caption.aside));
        if (beside) {
            label(one_row ? everything : caption.aside, Font::body, palette_.muted, {.x = aside_at, .y = used_.height});
        }
        paragraph(caption.title, font, title);
        if (caption.title.empty() && metrics_.in_cells()) {
            used_.height += 1;
        }
        paragraph(beside ? std::string_view() : caption.aside, Font::body, palette_.muted);
        for (std::size_t index = 0; index < caption.lines.size() && !one_row; ++index) {
            const bool is_model = index == 0 && part.band == Band::io && part.children.empty();
            paragraph(caption.lines[index], Font::body, is_model ? palette_.ink : palette_.muted);
        }
        if (!caption.tiles.empty() && !metrics_.in_cells()) {
            tiles(caption.tiles, palette_.paint(part.tone));
        }
        for (const Note& each : caption.notes) {
            note(each, page);
        }
        return used_;
    }

private:
    [[nodiscard]] int height_of(Font font) const {
        return font == Font::heading ? metrics_.heading_height : metrics_.line_height;
    }

    void label(std::string_view text, Font font, Color color, Point at, Anchor anchor = Anchor::start) {
        const int width = metrics_.width(text, font);
        used_.width = std::max(used_.width, at.x + width);
        if (item_ != nullptr) {
            item_->labels.push_back({.rect = {area_.x + at.x, area_.y + at.y, width, height_of(font)},
                                     .text = std::string(text),
                                     .font = font,
                                     .color = color,
                                     .anchor = anchor});
        }
    }

    void fill(Rect rect, Color color) {
        if (item_ != nullptr) {
            item_->boxes.push_back({.rect = {area_.x + rect.x, area_.y + rect.y, rect.width, rect.height},
                                    .radius = 2,
                                    .fill = color,
                                    .outline = Outline::none});
        }
    }

    /// Returns the width of the longest line.
    int paragraph(std::string_view text, Font font, Color color, int indent = 0) {
        const int before = std::exchange(used_.width, 0);
        while (!text.empty()) {
            label(take_line(text, area_.width - 2 * indent, font, metrics_.medium), font, color,
                  {.x = indent, .y = used_.height});
            used_.height += height_of(font);
        }
        const int width = used_.width + indent;
        used_.width = std::max(before, width);
        return width;
    }

    void note(const Note& note, bool short_strip) {
        if (metrics_.in_cells()) {
            paragraph(">> " + note.text, Font::body, palette_.ink);
            return;
        }
        const int top = used_.height + tile_gap;
        used_.height = top + 1;
        const int width = paragraph(note.text, Font::body, palette_.paper, inset + 1);
        used_.height += 1;
        fill({0, top, short_strip ? width : area_.width, used_.height - top}, palette_.paint(note.tone).accent);
        used_.height += 1;
    }

    void tiles(const std::vector<std::string>& texts, const Paint& paint) {
        int least = tile_width(texts, metrics_);
        const bool blank = texts.front().empty() || least > area_.width;
        least = blank ? blank_tile : least;
        const int count = static_cast<int>(texts.size());
        const int most = std::max(1, (area_.width + tile_gap) / (least + tile_gap));
        const int rows = (count + most - 1) / most;
        const int columns = (count + rows - 1) / rows;
        const int height = blank ? blank_tile : metrics_.line_height + 2;
        const int pitch =
            std::min((area_.width + tile_gap) / columns, std::max(least, blank ? 2 * least : widest_tile) + tile_gap);
        const int width = std::max(used_.width, columns * (least + tile_gap) - tile_gap);
        const Color color = blank ? paint.blank_tile : paint.tile;
        for (int index = 0; index < count && item_ != nullptr; ++index) {
            const Rect tile{index % columns * pitch, used_.height + tile_gap + index / columns * (height + tile_gap),
                            pitch - tile_gap, height};
            fill(tile, color);
            if (const std::string& text = texts[static_cast<std::size_t>(index)]; !blank) {
                label(text, Font::small, palette_.ink,
                      {.x = tile.x + (tile.width - metrics_.width(text, Font::small)) / 2, .y = tile.y + 1},
                      Anchor::middle);
            }
        }
        used_ = {.width = width, .height = used_.height + rows * (height + tile_gap) + 2};
    }

    const Metrics& metrics_;
    Rect area_;
    const Palette& palette_;
    Item* item_;
    Size used_;
};

int longest_phrase(std::string_view line, const Metrics& metrics) {
    int longest = 0;
    for (std::size_t start = 0; start < line.size();) {
        const std::size_t end = std::min(line.find(phrase_separator, start), line.size());
        longest = std::max(longest, metrics.width(line.substr(start, end - start), Font::body));
        start = end + phrase_separator.size();
    }
    return longest;
}

}  // namespace

int narrowest_caption(const Part& part, const Metrics& metrics) {
    const Caption& caption = part.caption;
    int width = metrics.width(caption.title, Font::title) + metrics.word_gap + metrics.width(caption.aside, Font::body);
    for (const std::string& line : caption.lines) {
        width = std::max(width, longest_phrase(line, metrics));
    }
    for (const Note& note : caption.notes) {
        width = std::max(width, metrics.width(note.text, Font::body) + 3 * inset);
    }
    width = std::min(width, metrics.narrowest_text);
    if (part.band != Band::io && !metrics.in_cells()) {
        // Higher CPU numbers must not make one NUMA node or row of cores taller than its twin.
        constexpr std::size_t tiles_in_a_row = 4;
        const auto tiles = static_cast<int>(std::min(caption.tiles.size(), tiles_in_a_row));
        const int wanted = std::max(metrics.width(caption.aside, Font::body),
                                    tiles * (tile_width(caption.tiles, metrics) + tile_gap) - tile_gap);
        width = std::max(width, std::min(wanted, metrics.wrap_widths[1]));
    }
    return width;
}

Size caption_size(const Part& part, const Metrics& metrics, int width) {
    return Typesetter(metrics, {.width = width}, Palette(), nullptr).set(part);
}

void set_caption(const Part& part, const Metrics& metrics, Rect area, const Palette& palette, Item& item) {
    Typesetter(metrics, area, palette, &item).set(part);
}

}  // namespace topofile::drawing
