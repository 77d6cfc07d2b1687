#pragma once
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <topofile/export.h>

namespace topofile {

struct TOPOFILE_API PciAddress {
    std::uint32_t domain = 0;
    std::uint8_t bus = 0;
    std::uint8_t device = 0;
    std::uint8_t function = 0;

    /// Reads `0000:3b:00.0` or `3b:00.0`, in either letter case.
    [[nodiscard]] static std::optional<PciAddress> parse(std::string_view text);
    /// Writes `0000:3b:00.0`.
    [[nodiscard]] std::string to_string() const;

    friend auto operator<=>(const PciAddress&, const PciAddress&) = default;
};

}  // namespace topofile
