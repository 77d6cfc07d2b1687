#include "render/tone.hpp"

#include <array>

namespace topofile::drawing {
namespace {

struct ToneSpec {
    std::string_view word;
    std::string_view name;
    std::uint32_t light = 0;
    std::uint32_t dark = 0;
    /// How much of the colour goes into a box's fill, in percent.
    unsigned tint = 0;
    /// The same for black, in print.
    unsigned grey = 0;
};

// The hues follow Okabe and Ito's palette for colour-blind readers. Rows are in the order of `Tone`.
constexpr std::array<ToneSpec, tone_count> tones{{
    {.word = "package", .name = "", .light = 0x64748b, .dark = 0x94a3b8, .tint = 8},
    {.word = "domain", .name = "", .light = 0x94a3b8, .dark = 0x64748b},
    {.word = "group", .name = "", .light = 0x7c8aa0, .dark = 0x8291a8, .tint = 4},
    {.word = "memory", .name = "Memory", .light = 0xb4558f, .dark = 0xe39ac4, .tint = 15, .grey = 12},
    {.word = "cache", .name = "Cache", .light = 0x64748b, .dark = 0x94a3b8, .tint = 16, .grey = 6},
    {.word = "core", .name = "Core", .light = 0x334155, .dark = 0xcbd5e1},
    {.word = "slower-core", .name = "Slower core", .light = 0x2b8cb8, .dark = 0x7cc7ee},
    {.word = "host-bridge", .name = "Host bridge", .light = 0x475569, .dark = 0xa8b5c7, .tint = 24, .grey = 18},
    {.word = "switch", .name = "PCIe switch", .light = 0x64748b, .dark = 0x94a3b8, .tint = 9, .grey = 6},
    {.word = "gpu", .name = "GPU", .light = 0x00875f, .dark = 0x3ecf9e, .tint = 16, .grey = 14},
    {.word = "nic", .name = "Network", .light = 0x0a6cc2, .dark = 0x62b0f5, .tint = 14, .grey = 6},
    {.word = "drive", .name = "Storage", .light = 0xc28a00, .dark = 0xe9bd4e, .tint = 15},
    {.word = "accelerator", .name = "Accelerator", .light = 0x74801a, .dark = 0xc5d15e, .tint = 16, .grey = 10},
    {.word = "cxl", .name = "CXL", .light = 0x6b4fc8, .dark = 0xb09cf5, .tint = 14, .grey = 8},
    {.word = "gpu-switch", .name = "GPU switch", .light = 0x00875f, .dark = 0x3ecf9e, .tint = 4, .grey = 3},
    {.word = "device", .name = "Other device", .light = 0x8a817c, .dark = 0xa8a29e, .tint = 6},
    {.word = "rank", .name = "Rank", .light = 0x3b4a9e, .dark = 0xa5b4fc},
    {.word = "highlight", .name = "Highlighted", .light = 0x1e293b, .dark = 0xf0e442},
    {.word = "info", .name = "Info", .light = 0x4b6584, .dark = 0xa3b8d1},
    {.word = "warning", .name = "Warning", .light = 0x9a6700, .dark = 0xf2b53a},
    {.word = "error", .name = "Error", .light = 0xc8380a, .dark = 0xff8657},
}};

Palette make_palette(Theme theme, std::uint32_t paper, std::uint32_t ink, std::uint32_t muted, std::uint32_t wire) {
    return {.theme = theme,
            .paper = {paper, Shade::paper},
            .ink = {ink, Shade::ink},
            .muted = {muted, Shade::muted},
            .wire = {wire, Shade::wire}};
}

}  // namespace

Color blend(Color base, Color added, unsigned percent) {
    std::uint32_t mixed = 0;
    for (const unsigned shift : {0U, 8U, 16U}) {
        mixed |= ((base.rgb >> shift & 0xffU) * (100 - percent) + (added.rgb >> shift & 0xffU) * percent) / 100
                 << shift;
    }
    return mixed;
}

Palette palette_of(Theme theme) {
    return theme == Theme::dark    ? make_palette(theme, 0x10151c, 0xe8edf3, 0xb0bbc9, 0x8593a6)
           : theme == Theme::print ? make_palette(theme, 0xffffff, 0x000000, 0x303030, 0x000000)
                                   : make_palette(theme, 0xffffff, 0x151c28, 0x4a5668, 0x64748b);
}

Paint Palette::paint(Tone tone) const {
    const ToneSpec& spec = tones.at(static_cast<std::size_t>(tone));
    const auto chosen = accents.at(static_cast<std::size_t>(tone));
    const bool grey = theme == Theme::print && !chosen;
    const Color accent = grey ? ink : Color(chosen.value_or(theme == Theme::dark ? spec.dark : spec.light));
    const Color fill = blend(paper, accent, grey ? spec.grey : spec.tint);
    const auto named = [&](Color color, Shade shade) { return Color(color.rgb, shade, tone); };
    return {.fill = named(fill, Shade::fill),
            .stroke = named(grey ? muted : blend(paper, accent, 62), Shade::stroke),
            .title = named(blend(accent, ink, 45), Shade::title),
            .accent = named(accent, Shade::accent),
            .tile = named(blend(fill, accent, 14), Shade::tile),
            .blank_tile = named(blend(fill, accent, 35), Shade::blank_tile)};
}

Color Palette::of_rank(std::uint32_t rank) const {
    if (theme == Theme::print || accents.at(static_cast<std::size_t>(Tone::rank))) {
        const Color accent = paint(Tone::rank).accent;
        return rank % 2 == 0 ? accent : blend(paper, accent, 60);
    }
    constexpr std::array<std::uint32_t, 8> hues{0x3b6fa8, 0xb84a62, 0x1f7a33, 0x8a3f9e,
                                                0x8f6b00, 0x0f7482, 0xb5500a, 0x5a5596};
    const Color hue = hues.at(rank % hues.size());
    return theme == Theme::dark ? blend(hue, ink, 45) : hue;
}

std::string_view legend_name(Tone tone) { return tones.at(static_cast<std::size_t>(tone)).name; }

std::string_view class_name(Tone tone) { return tones.at(static_cast<std::size_t>(tone)).word; }

}  // namespace topofile::drawing
