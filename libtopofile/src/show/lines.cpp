#include "show/lines.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <fmt/color.h>
#include <utility>

#include "base/columns.hpp"

namespace topofile::outline {
namespace {

/// However deep the tree, text keeps this many columns.
constexpr int least_room = 8;

int cells_in(std::string_view text) {
    int cells = 0;
    while (!text.empty()) {
        cells += cell_width(take_character(text));
    }
    return cells;
}

/// Removes from `text` what fits in `room`, up to a blank or a comma if there is one.
std::string_view take_fitting(std::string_view& text, int room) {
    std::size_t fits = 0;
    for (std::string_view rest = text; !rest.empty() && (room -= cell_width(take_character(rest))) >= 0;) {
        fits = text.size() - rest.size();
    }
    if (fits < text.size() && text[fits] != ' ') {
        const std::size_t stop = text.find_last_of(" ,", fits - 1);
        fits = stop == std::string_view::npos || stop == 0 ? fits : text[stop] == ',' ? stop + 1 : stop;
    }
    const std::string_view taken = text.substr(0, fits);
    text.remove_prefix(std::min(text.find_first_not_of(' ', fits), text.size()));
    return taken;
}

fmt::text_style style_of(Tone tone) {
    using enum fmt::terminal_color;
    constexpr std::array colors{blue, magenta, green, cyan, yellow, bright_magenta};
    if (tone < Tone::package) {
        return tone == Tone::faint ? fmt::emphasis::faint : fmt::emphasis::bold;
    }
    return fmt::fg(colors.at(static_cast<std::size_t>(tone) - static_cast<std::size_t>(Tone::package))) |
           fmt::emphasis::bold;
}

}  // namespace

void append_list(std::vector<Phrase>& phrases, std::span<const std::string> items, Tone tone) {
    for (const std::string& item : items) {
        phrases.push_back({item + (&item == &items.back() ? "" : ","), tone, &item == &items.front() ? 2U : 1U});
    }
}

std::string Lines::spelled(std::string_view text) const {
    std::string spelling(text);
    constexpr std::string_view ellipsis = "…";
    for (std::size_t at = 0; options_.ascii && (at = spelling.find(ellipsis, at)) != std::string::npos;) {
        spelling.replace(at, ellipsis.size(), "...");
    }
    return options_.ascii ? as_ascii(spelling) : spelling;
}

void Lines::write(std::string_view text, Tone tone) {
    out_ += options_.color && tone != Tone::normal && !text.empty() ? fmt::format(style_of(tone), "{}", text)
                                                                    : std::string(text);
}

bool Lines::fits(std::span<const Phrase> phrases, unsigned margin) const {
    std::size_t cells = margin;
    for (const Phrase& phrase : phrases) {
        cells += (&phrase == &phrases.front() ? 0 : phrase.gap) + static_cast<unsigned>(cells_in(spelled(phrase.text)));
    }
    return options_.columns == 0 || cells <= options_.columns;
}

void Lines::add(std::span<const Phrase> phrases, std::string_view margin, std::string_view hanging) {
    const int columns =
        options_.columns == 0 ? INT_MAX : static_cast<int>(std::min<unsigned>(options_.columns, INT_MAX));
    const auto room_after = [&](std::string_view start) { return std::max(columns - cells_in(start), least_room); };
    out_ += std::exchange(skips_, false) ? "\n" : "";
    write(spelled(margin), Tone::faint);
    int room = room_after(margin);
    for (const Phrase& phrase : phrases) {
        const std::string text = spelled(phrase.text);
        int gap = &phrase == &phrases.front() ? 0 : static_cast<int>(phrase.gap);
        // What has to be broken anyway starts where it is.
        const int cells = cells_in(text);
        bool breaks = gap > 0 && gap + cells > room && (cells <= room_after(hanging) || room - gap < 2 * least_room);
        for (std::string_view rest = text; !rest.empty(); breaks = true) {
            if (breaks) {
                out_ += '\n';
                write(spelled(hanging), Tone::faint);
                room = room_after(hanging);
                gap = 0;
            }
            const std::string_view piece = take_fitting(rest, room - gap);
            out_.append(static_cast<std::size_t>(gap), ' ');
            write(piece, phrase.tone);
            room -= gap + cells_in(piece);
        }
    }
    out_ += '\n';
}

void Lines::add_row(std::string title, unsigned indent, std::span<const std::string> items, Tone tone) {
    const auto cells = static_cast<unsigned>(cells_in(title));
    std::vector<Phrase> phrases{{std::move(title), tone}};
    append_list(phrases, items);
    phrases.at(1).gap = std::max(indent, cells + 1) - cells;
    add(phrases, "", std::string(indent, ' '));
}

}  // namespace topofile::outline
