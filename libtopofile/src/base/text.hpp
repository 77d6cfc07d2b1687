#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace topofile {

/// Without leading and trailing blanks, line ends and NULs.
[[nodiscard]] std::string_view trim(std::string_view text);
/// Every part, the empty ones too.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);
/// The runs of text between blanks and line ends.
[[nodiscard]] std::vector<std::string_view> words(std::string_view text);
/// ASCII letters only.
[[nodiscard]] std::string to_lower(std::string_view text);

/// These take the whole text or nothing, and ignore the locale. Hex may start with `0x`; a real must be finite.
[[nodiscard]] std::optional<std::uint64_t> parse_unsigned(std::string_view text);
[[nodiscard]] std::optional<std::int64_t> parse_signed(std::string_view text);
[[nodiscard]] std::optional<std::uint64_t> parse_hex(std::string_view text);
[[nodiscard]] std::optional<double> parse_real(std::string_view text);

/// The offset of the first byte that is not UTF-8.
[[nodiscard]] std::optional<std::size_t> find_broken_utf8(std::string_view text);

enum class LineBreaks : std::uint8_t { to_spaces, keep };

/// Valid UTF-8 that is safe in a terminal and in XML: broken bytes and control characters become U+FFFD.
[[nodiscard]] std::string printable(std::string_view text, LineBreaks breaks = LineBreaks::to_spaces);
/// Printable, cut short if long, and in double quotes: for echoing input in a message.
[[nodiscard]] std::string in_quotes(std::string_view text);
/// Escapes printable text for an XML or HTML element, or for an attribute in double quotes.
void append_xml_escaped(std::string& out, std::string_view text);
[[nodiscard]] std::string xml_escaped(std::string_view text);

/// `1 core`, `2 cores`; give `plural` where it is not `noun` plus s.
[[nodiscard]] std::string count_of(std::uint64_t count, std::string_view noun, std::string_view plural = {});
/// `slot 3`, or `PCIe Slot 3` where the name says what it is. Empty for no name.
[[nodiscard]] std::string slot_phrase(std::string_view name, std::string_view noun = "slot");
/// `; did you mean "x"?` if a candidate is a slip of the keyboard away from `word`, and otherwise nothing.
[[nodiscard]] std::string did_you_mean(std::string_view word, std::span<const std::string_view> candidates);

/// `a, b, c and 5 more`
[[nodiscard]] std::string list_of(std::span<const std::string> items, std::size_t most);

}  // namespace topofile
