#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace topofile::sysfs {

/// The little-endian number of `size` bytes at `offset`, or nullopt if `bytes` end before it does.
[[nodiscard]] inline std::optional<std::uint64_t> little_endian(std::string_view bytes, std::size_t offset,
                                                                std::size_t size) {
    if (offset + size > bytes.size()) {
        return std::nullopt;
    }
    std::uint64_t number = 0;
    while (size-- > 0) {
        number = number << 8 | static_cast<unsigned char>(bytes[offset + size]);
    }
    return number;
}

}  // namespace topofile::sysfs
