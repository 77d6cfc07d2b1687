#include "render/tone.hpp"

#include <array>

namespace topofile::drawing {
namespace {

struct ToneSpec {
    std::string_view name;
    Color light = 0;
    Color dark = 0;
    /// How much of the colour goes into a box's fill, in percent.
    unsigned tint = 0;
    /// The same for black, in print.
    unsigned grey = 0;
};

// The hues follow Okabe and Ito's palette for colour-blind readers. Rows are in the order of `Tone`.
constexpr std::array<ToneSpec, tone_count> tones{{
    {.name = "", .light = 0x64748b, .dark = 0x94a3b8, .tint = 8},
    {.name = "", .light = 0x94a3b8, .dark = 0x64748b},
    {.name = "", .light = 0x7c8aa0, .dark = 0x8291a8, .tint = 4},
    {.name = "Memory", .light = 0xb4558f, .dark = 0xe39ac4, .tint = 15, .grey = 12},
    {.name = "Cache", .light = 0x64748b, .dark = 0x94a3b8, .tint = 16, .grey = 6},
    {.name = "Core", .light = 0x334155, .dark = 0xcbd5e1},
    {.name = "Slower core", .light = 0x2b8cb8, .dark = 0x7cc7ee},
    {.name = "Host bridge", .light = 0x475569, .dark = 0xa8b5c7, .tint = 24, .grey = 18},
    {.name = "PCIe switch", .light = 0x64748b, .dark = 0x94a3b8, .tint = 9, .grey = 6},
    {.name = "GPU", .light = 0x00875f, .dark = 0x3ecf9e, .tint = 16, .grey = 14},
    {.name = "Network", .light = 0x0a6cc2, .dark = 0x62b0f5, .tint = 14, .grey = 6},
    {.name = "Storage", .light = 0xc28a00, .dark = 0xe9bd4e, .tint = 15},
    {.name = "Accelerator", .light = 0x74801a, .dark = 0xc5d15e, .tint = 16, .grey = 10},
    {.name = "CXL", .light = 0x6b4fc8, .dark = 0xb09cf5, .tint = 14, .grey = 8},
    {.name = "GPU switch", .light = 0x00875f, .dark = 0x3ecf9e, .tint = 4, .grey = 3},
    {.name = "Other device", .light = 0x8a817c, .dark = 0xa8a29e, .tint = 6},
    {.name = "Rank", .light = 0x3b4a9e, .dark = 0xa5b4fc},
    {.name = "Highlighted", .light = 0x1e293b, .dark = 0xf0e442},
    {.name = "Info", .light = 0x4b6584, .dark = 0xa3b8d1},
    {.name = "Warning", .light = 0x9a6700, .dark = 0xf2b53a},
    {.name = "Error", .light = 0xc8380a, .dark = 0xff8657},
}};

}  // namespace

Color blend(Color base, Color added, unsigned percent) {
    Color mixed = 0;
    for (const unsigned shift : {0U, 8U, 16U}) {
        mixed |= ((base >> shift & 0xffU) * (100 - percent) + (added >> shift & 0xffU) * percent) / 100 << shift;
    }
    return mixed;
}

Palette palette_of(Theme theme) {
    if (theme == Theme::dark) {
        return {.theme = theme, .paper = 0x10151c, .ink = 0xe8edf3, .muted = 0xb0bbc9, .wire = 0x8593a6};
    }
    if (theme == Theme::print) {
        return {.theme = theme, .paper = 0xffffff, .ink = 0x000000, .muted = 0x303030, .wire = 0x000000};
    }
    return {.theme = theme, .paper = 0xffffff, .ink = 0x151c28, .muted = 0x4a5668, .wire = 0x64748b};
}

Paint Palette::paint(Tone tone) const {
    const ToneSpec& spec = tones.at(static_cast<std::size_t>(tone));
    if (theme == Theme::print) {
        return {.fill = blend(paper, ink, spec.grey), .stroke = muted, .title = ink, .accent = ink};
    }
    const Color accent = theme == Theme::dark ? spec.dark : spec.light;
    return {.fill = blend(paper, accent, spec.tint),
            .stroke = blend(paper, accent, 62),
            .title = blend(accent, ink, 45),
            .accent = accent};
}

std::string_view legend_name(Tone tone) { return tones.at(static_cast<std::size_t>(tone)).name; }

}  // namespace topofile::drawing
