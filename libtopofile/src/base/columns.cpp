#include "base/columns.hpp"

#include <algorithm>
#include <bit>
#include <fmt/format.h>

#include "base/text.hpp"

namespace topofile {
namespace {

std::size_t width_of(std::string_view text) {
    std::size_t cells = 0;
    while (!text.empty()) {
        if (text.starts_with("\033[")) {
            text.remove_prefix(std::min(text.find('m'), text.size() - 1) + 1);
        } else {
            cells += static_cast<std::size_t>(cell_width(take_character(text)));
        }
    }
    return cells;
}

std::string csv_field(std::string text) {
    // A spreadsheet runs such a cell as a formula, in quotes or not. A dash alone stands for "none".
    if (const std::string_view start = trim(text); start != "-" && start.find_first_of("=+-@") == 0) {
        text.insert(0, 1, '\'');
    }
    // Some spreadsheets split at semicolons, and a CI log takes a line that starts with `::` for a command.
    if (text.find_first_of(",;\"") == std::string::npos && text.find("::") == std::string::npos) {
        return text;
    }
    return fmt::format("\"{}\"", fmt::join(split(text, '"'), "\"\""));
}

}  // namespace

char32_t take_character(std::string_view& text) {
    const auto lead = static_cast<unsigned char>(text.front());
    if (lead < 0x80) {
        text.remove_prefix(1);
        return lead;
    }
    const auto ones = static_cast<std::size_t>(std::countl_one(lead));
    const std::size_t length = std::clamp<std::size_t>(ones, 1, text.size());
    char32_t character = lead & (0x7fU >> ones);
    for (std::size_t index = 1; index < length; ++index) {
        character = character << 6U | (static_cast<unsigned char>(text[index]) & 0x3fU);
    }
    text.remove_prefix(length);
    return character;
}

int cell_width(char32_t character) {
    const auto in = [character](char32_t first, char32_t last) { return character >= first && character <= last; };
    if (in(0x0300, 0x036f) || in(0x200b, 0x200f) || in(0xfe00, 0xfe0f)) {
        return 0;
    }
    const bool wide = in(0x1100, 0x115f) || in(0x2e80, 0xa4cf) || in(0xac00, 0xd7a3) || in(0xf900, 0xfaff) ||
                      in(0xfe30, 0xfe6f) || in(0xff00, 0xff60) || in(0xffe0, 0xffe6) || in(0x1f300, 0x1faff) ||
                      in(0x20000, 0x3fffd);
    return wide ? 2 : 1;
}

std::string as_ascii(std::string_view text) {
    constexpr std::u32string_view signs = U"×·─│├└";
    constexpr std::string_view look_alikes = "x/-||`";
    std::string out;
    while (!text.empty()) {
        const char32_t character = take_character(text);
        const std::size_t sign = signs.find(character);
        const char plain = character < 0x80      ? static_cast<char>(character)
                           : sign < signs.size() ? look_alikes[sign]
                                                 : '?';
        out.append(static_cast<std::size_t>(cell_width(character)), plain);
    }
    return out;
}

std::string aligned(const std::vector<Row>& rows, std::size_t widest) {
    std::vector<std::size_t> widths;
    for (const Row& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], std::min(width_of(row[column]), widest));
        }
    }
    std::string out;
    for (const Row& row : rows) {
        std::size_t padding = 0;
        for (std::size_t column = 0; column < row.size(); ++column) {
            if (!row[column].empty()) {
                out.append(padding, ' ').append(row[column]);
                padding = 0;
            }
            padding += widths[column] == 0 ? 0 : widths[column] - std::min(width_of(row[column]), widths[column]) + 2;
        }
        out += '\n';
    }
    return out;
}

std::string csv(const std::vector<Row>& rows) {
    std::string out;
    for (const Row& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            out.append(column == 0 ? "" : ",").append(csv_field(row[column]));
        }
        out += '\n';
    }
    return out;
}

}  // namespace topofile
