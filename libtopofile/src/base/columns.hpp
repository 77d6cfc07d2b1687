#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// Text as a terminal lays it out.
namespace topofile {

/// Removes the first character of valid UTF-8, and returns it.
char32_t take_character(std::string_view& text);
/// How many cells a character takes: 0 for a combining mark, and 2 in the wide scripts.
[[nodiscard]] int cell_width(char32_t character);

/// Valid UTF-8 in as many cells of ASCII: a look-alike for the signs that we use ourselves, and otherwise `?`.
[[nodiscard]] std::string as_ascii(std::string_view text);

using Row = std::vector<std::string>;

/// The rows as lines, in columns that two blanks separate. Colour codes take no room. A cell wider than `widest`
/// pushes aside only the rest of its own row.
[[nodiscard]] std::string aligned(const std::vector<Row>& rows, std::size_t widest = SIZE_MAX);
/// The rows as RFC 4180 records. A cell that a spreadsheet would run as a formula gets an apostrophe in front.
[[nodiscard]] std::string csv(const std::vector<Row>& rows);

}  // namespace topofile
