#include "render/typeface.hpp"

#include <array>

#include "base/columns.hpp"

namespace topofile::drawing {
namespace {

// Advances from space to tilde in thousandths of an em. Helvetica, Arial and Liberation Sans share them.
using Advances = std::array<std::uint16_t, 95>;
constexpr Advances regular{278,  278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278,
                           556,  556, 556, 556, 556, 556, 556, 556, 556, 556, 278, 278, 584, 584, 584, 556,
                           1015, 667, 667, 722, 722, 667, 611, 778, 722, 278, 500, 667, 556, 833, 722, 778,
                           667,  778, 722, 667, 611, 722, 667, 944, 667, 667, 611, 278, 278, 278, 469, 556,
                           333,  556, 556, 500, 556, 556, 278, 556, 556, 222, 222, 500, 222, 833, 556, 556,
                           556,  556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334, 260, 334, 584};
constexpr Advances bold{278, 333, 474, 556, 556, 889, 722, 238, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556,
                        556, 556, 556, 556, 556, 556, 556, 333, 333, 584, 584, 584, 611, 975, 722, 722, 722, 722, 667,
                        611, 778, 722, 278, 556, 722, 611, 833, 722, 778, 667, 778, 722, 667, 611, 722, 667, 944, 667,
                        667, 611, 333, 278, 333, 584, 556, 333, 556, 611, 556, 611, 556, 333, 611, 611, 278, 278, 556,
                        278, 889, 611, 611, 611, 611, 389, 556, 333, 611, 556, 778, 556, 556, 500, 389, 280, 389, 584};

/// For a character beyond ASCII: those that pictures use themselves, then symbols and the wide scripts.
int advance_beyond_ascii(char32_t character) {
    if (character == U'·' || character == U'×' || character == 0xfffd) {
        return character == U'·' ? 333 : character == U'×' ? 584 : 1050;
    }
    if (character >= 0x1f300 && character <= 0x1faff) {
        return 1250;
    }
    const int cells = cell_width(character);
    return cells == 0 ? 0 : cells == 2 || (character >= 0x2010 && character <= 0x2e7f) ? 1000 : 700;
}

/// In thousandths of the medium's unit.
std::int64_t advance(char32_t character, Font font, Medium medium) {
    if (medium == Medium::cells) {
        return 1000 * cell_width(character);
    }
    const bool in_table = character >= ' ' && character <= '~';
    return font_size(font) *
           (in_table ? (is_bold(font) ? bold : regular)[character - ' '] : advance_beyond_ascii(character));
}

/// How many bytes of `text` fit in `width`.
std::size_t fitting_prefix(std::string_view text, int width, Font font, Medium medium) {
    std::int64_t room = std::int64_t{width} * 1000;
    std::size_t fits = 0;
    for (std::string_view rest = text; !rest.empty(); fits = text.size() - rest.size()) {
        room -= advance(take_character(rest), font, medium);
        if (room < 0 && fits > 0) {
            break;
        }
    }
    return fits;
}

}  // namespace

int text_width(std::string_view text, Font font, Medium medium) {
    std::int64_t total = 0;
    while (!text.empty()) {
        total += advance(take_character(text), font, medium);
    }
    return static_cast<int>((total + 999) / 1000);
}

std::string_view take_line(std::string_view& text, int width, Font font, Medium medium) {
    const auto cut = [&](std::size_t length, std::size_t dropped) {
        const std::string_view line = text.substr(0, length);
        text.remove_prefix(length + dropped);
        return line;
    };
    const std::size_t fits = fitting_prefix(text, width, font, medium);
    if (fits == text.size()) {
        return cut(fits, 0);
    }
    if (const std::size_t at = text.rfind(phrase_separator, fits); at != std::string_view::npos && at > 0) {
        return cut(at, phrase_separator.size());
    }
    const std::size_t at = text[fits] == ' ' ? fits : text.find_last_of(" ,", fits - 1);
    if (at == std::string_view::npos || at == 0) {
        return cut(fits, 0);
    }
    return text[at] == ' ' ? cut(at, 1) : cut(at + 1, text[at + 1] == ' ' ? 1 : 0);
}

}  // namespace topofile::drawing
