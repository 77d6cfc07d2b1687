#pragma once
#include <cstdint>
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

/// 0xRRGGBB
using Color = std::uint32_t;

struct Paint {
    Color fill = 0;
    Color stroke = 0;
    /// Readable on `fill`.
    Color title = 0;
    /// The full colour, on which the paper's colour is readable.
    Color accent = 0;
};

struct Palette {
    Theme theme = Theme::light;
    Color paper = 0;
    Color ink = 0;
    Color muted = 0;
    Color wire = 0;

    [[nodiscard]] Paint paint(Tone tone) const;
};

[[nodiscard]] Color blend(Color base, Color added, unsigned percent);
[[nodiscard]] Palette palette_of(Theme theme);
/// Empty for a tone that the legend leaves out.
[[nodiscard]] std::string_view legend_name(Tone tone);

}  // namespace topofile::drawing
