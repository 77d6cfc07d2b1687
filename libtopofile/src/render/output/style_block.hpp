#pragma once
#include <bitset>
#include <map>
#include <string>

#include "render/tone.hpp"

namespace topofile::drawing {

/// The rules of an SVG picture. Asking for a class adds its rule, so the block holds only what the picture uses.
class StyleBlock {
public:
    explicit StyleBlock(const Palette& palette) : palette_(palette) {}

    /// The class that gives a box the tone's fill and outline.
    std::string_view box_class(Tone tone);
    std::string_view fill_class(Color color) { return color_class("fill", color); }
    std::string_view stroke_class(Color color) { return color_class("stroke", color); }

    /// The classes of the `<svg>` element.
    [[nodiscard]] std::string root_classes() const;
    [[nodiscard]] std::string element() const;

private:
    std::string_view color_class(std::string_view property, Color color);
    [[nodiscard]] std::string theme_class() const;

    const Palette& palette_;
    std::bitset<tone_count> tones_;
    /// By the property, the tone, the shade and the value.
    std::map<std::tuple<std::string_view, Tone, Shade, std::uint32_t>, std::string> classes_;
};

/// As CSS has it, with the fallbacks.
[[nodiscard]] std::string font_families(const Palette& palette);

}  // namespace topofile::drawing
