#pragma once
#include <cstdint>
#include <string_view>

/// Measures text without looking at the installed fonts, so that a picture is the same everywhere.
namespace topofile::drawing {

/// A `headline` is a lesser heading, and a `label` is small and bold.
enum class Font : std::uint8_t { heading, title, body, small, headline, label };

/// In pixels.
[[nodiscard]] constexpr int font_size(Font font) {
    return font == Font::heading    ? 22
           : font == Font::headline ? 16
           : font == Font::title    ? 13
           : font == Font::body     ? 12
                                    : 11;
}
[[nodiscard]] constexpr bool is_bold(Font font) { return font != Font::body && font != Font::small; }

/// Joins the phrases of a line; a line is broken here rather than within a phrase.
inline constexpr std::string_view phrase_separator = " · ";

enum class Medium : std::uint8_t { pixels, cells };

[[nodiscard]] int text_width(std::string_view text, Font font, Medium medium);
/// Removes as much from the front of `text` as fits in `width`, but at least one character, and returns it.
std::string_view take_line(std::string_view& text, int width, Font font, Medium medium);

}  // namespace topofile::drawing
