#pragma once
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <topofile/render.hpp>

/// What colours mean, and what they are in each theme.
namespace topofile::drawing {

/// What sort of thing a box stands for, in the legend's order.
enum class Tone : std::uint8_t {
    package,
    domain,
    group,
    memory,
    cache,
    core,
    small_core,
    host_bridge,
    pci_switch,
    gpu,
    nic,
    drive,
    accelerator,
    cxl,
    gpu_switch,
    other_device,
    // The marks of overlays, from the mildest.
    rank,
    highlight,
    info,
    warning,
    error,
};
inline constexpr std::size_t tone_count = static_cast<std::size_t>(Tone::error) + 1;

/// The use of a colour. The last four belong to no tone.
enum class Shade : std::uint8_t { unnamed, fill, stroke, title, accent, tile, blank_tile, paper, ink, muted, wire };

/// One that comes from a palette knows its name there, and SVG's style block goes by that. Any other gets a rule by
/// its value.
struct Color {
    constexpr Color(std::uint32_t value = 0, Shade use = Shade::unnamed, Tone of = Tone::package)
        : rgb(value), shade(use), tone(of) {}
    bool operator==(const Color&) const = default;

    /// 0xRRGGBB
    std::uint32_t rgb;
    Shade shade;
    Tone tone;
};

struct Paint {
    Color fill;
    Color stroke;
    /// Readable on `fill`.
    Color title;
    /// The full colour, on which the paper's colour is readable.
    Color accent;
    /// For small boxes on `fill`, with text and without.
    Color tile;
    Color blank_tile;
};

struct Palette {
    Theme theme = Theme::light;
    Color paper;
    Color ink;
    Color muted;
    Color wire;
    /// The full colours that a theme file gave.
    std::array<std::optional<std::uint32_t>, tone_count> accents{};
    /// A family in place of Liberation Sans, and the size of text against that which the layout made room for.
    std::string font{};
    double text_scale = 1;

    bool operator==(const Palette&) const = default;
    [[nodiscard]] Paint paint(Tone tone) const;
    /// Tells a rank from its neighbours. The paper's colour is readable on it.
    [[nodiscard]] Color of_rank(std::uint32_t rank) const;
};

/// A strip of an overlay at the foot of a caption.
struct Note {
    Tone tone = Tone::info;
    std::string text;
    /// Those that a rank's note names.
    CpuSet ranks{};
};

[[nodiscard]] Color blend(Color base, Color added, unsigned percent);
[[nodiscard]] Palette palette_of(Theme theme);
/// With the settings of a theme file. Throws Error if one is invalid.
[[nodiscard]] Palette palette_of(const RenderOptions& options);
/// Empty for a tone that the legend leaves out.
[[nodiscard]] std::string_view legend_name(Tone tone);
/// Its class in SVG and its key in a theme file: `gpu`, `switch`, `host-bridge`.
[[nodiscard]] std::string_view class_name(Tone tone);

}  // namespace topofile::drawing
