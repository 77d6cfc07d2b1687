#include "render/output/style_block.hpp"

#include <array>
#include <fmt/format.h>

#include "base/hash.hpp"

namespace topofile::drawing {
namespace {

/// In the order of `Shade`.
constexpr std::array<std::string_view, 11> shade_names{"",    "body",  "edge", "title", "accent", "tile",
                                                       "dot", "paper", "ink",  "muted", "wire"};

}  // namespace

std::string font_families(const Palette& palette) {
    return (palette.font.empty() ? "" : fmt::format("'{}', ", palette.font)) +
           "'Liberation Sans', Arial, Helvetica, sans-serif";
}

std::string_view StyleBlock::box_class(Tone tone) {
    tones_.set(static_cast<std::size_t>(tone));
    return class_name(tone);
}

std::string_view StyleBlock::color_class(std::string_view property, Color color) {
    std::string& name = classes_[{property, color.tone, color.shade, color.rgb}];
    if (name.empty()) {
        const std::string_view shade = shade_names.at(static_cast<std::size_t>(color.shade));
        name = color.shade == Shade::unnamed ? fmt::format("c{:06x}-{}", color.rgb, property)
               : color.shade >= Shade::paper ? fmt::format("{}-{}", shade, property)
                                             : fmt::format("{}-{}-{}", class_name(color.tone), shade, property);
    }
    return name;
}

/// The style blocks of all the pictures in a web page apply to each of them. So the rules of any theme but the
/// default hold only below a class of its own, and there they outweigh the default's.
std::string StyleBlock::theme_class() const {
    if (palette_ == palette_of(Theme::light)) {
        return "";
    }
    std::uint64_t hash = mix(0, palette_.theme);
    for (const Color color : {palette_.paper, palette_.ink, palette_.muted, palette_.wire}) {
        hash = mix(hash, color.rgb);
    }
    for (const auto& accent : palette_.accents) {
        hash = mix(hash, accent);
    }
    for (const char byte : palette_.font) {
        hash = mix(hash, static_cast<unsigned char>(byte));
    }
    return fmt::format("theme-{:08x}", static_cast<std::uint32_t>(hash));
}

std::string StyleBlock::root_classes() const {
    const std::string theme = theme_class();
    return theme.empty() ? "topofile" : "topofile " + theme;
}

std::string StyleBlock::element() const {
    const std::string theme = theme_class();
    const std::string scope = theme.empty() ? "" : fmt::format(".{} ", theme);
    std::string out = fmt::format("<style>\n.topofile{}{} {{ font-family: {} }}\n", theme.empty() ? "" : ".", theme,
                                  font_families(palette_));
    for (std::size_t index = 0; index < tone_count; ++index) {
        if (const auto tone = static_cast<Tone>(index); tones_[index]) {
            const Paint paint = palette_.paint(tone);
            out += fmt::format("{}.{} {{ fill: #{:06x}; stroke: #{:06x} }}\n", scope, class_name(tone), paint.fill.rgb,
                               paint.stroke.rgb);
        }
    }
    for (const auto& [key, name] : classes_) {
        const auto& [property, tone, shade, rgb] = key;
        out += fmt::format("{}.{} {{ {}: #{:06x} }}\n", scope, name, property, rgb);
    }
    return out + "</style>\n";
}

}  // namespace topofile::drawing
