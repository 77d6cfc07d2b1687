#pragma once
#include <cstdint>
#include <span>
#include <string>

namespace topofile::drawing {

/// A PNG file from rows of 0xRRGGBB pixels. Cairo's own writer tries every filter on every row, which alone takes
/// longer than all the rest of a run; a drawing in flat colours compresses as well with none.
[[nodiscard]] std::string encode_png(std::span<const std::uint32_t> pixels, std::uint32_t width);

}  // namespace topofile::drawing
