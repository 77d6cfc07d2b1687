#pragma once
#include <cstdint>
#include <functional>
#include <string>

namespace topofile::drawing {

/// A PNG file from 0xRRGGBB pixels. It asks for each row once, from the top.
[[nodiscard]] std::string encode_png(int width, int height,
                                     const std::function<const std::uint32_t*(int row)>& pixels_of);

}  // namespace topofile::drawing
