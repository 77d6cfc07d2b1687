#include "base/units.hpp"

#include <array>
#include <cmath>
#include <fmt/format.h>

#include "base/text.hpp"

namespace topofile {

std::string format_rounded(double number) {
    if (std::abs(number) >= 99.95) {
        return fmt::format("{:.0f}", number);
    }
    return fmt::format("{:.3g}", number);
}

std::string format_bytes(std::uint64_t bytes) {
    constexpr std::array<std::string_view, 7> units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto scaled = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; scaled >= 1023.5; ++unit) {
        scaled /= 1024;
    }
    return fmt::format("{} {}", format_rounded(scaled), units.at(unit));
}

std::string format_bandwidth(double bytes_per_s) { return format_rounded(bytes_per_s / 1e9) + " GB/s"; }

std::optional<std::uint64_t> parse_bytes(std::string_view text) {
    text = trim(text);
    const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
    const std::string unit = to_lower(trim(text.substr(digits)));
    if (unit.empty() || unit == "b") {
        return parse_unsigned(text.substr(0, digits));
    }
    const auto number = parse_real(text.substr(0, digits));
    const std::size_t prefix = std::string_view("kmgt").find(unit.front());
    const std::string_view rest = std::string_view(unit).substr(1);
    if (!number || prefix == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) {
        return std::nullopt;
    }
    double bytes = *number;
    for (std::size_t power = 0; power <= prefix; ++power) {
        bytes *= rest == "b" ? 1000 : 1024;
    }
    return bytes < 0x1p63 ? std::optional(static_cast<std::uint64_t>(std::llround(bytes))) : std::nullopt;
}

std::optional<unsigned> pcie_generation(double gigatransfers) {
    constexpr std::array speeds{2.5, 5.0, 8.0, 16.0, 32.0, 64.0, 128.0};
    for (unsigned index = 0; index < speeds.size(); ++index) {
        if (speeds[index] == gigatransfers) {
            return index + 1;
        }
    }
    return std::nullopt;
}

double pcie_bytes_per_s(double gigatransfers, std::uint64_t lanes) {
    double payload = 242.0 / 256;  // From Gen6, flits
    if (gigatransfers < 8) {
        payload = 8.0 / 10;
    } else if (gigatransfers < 64) {
        payload = 128.0 / 130;
    }
    return gigatransfers * 1e9 * payload / 8 * static_cast<double>(lanes);
}

}  // namespace topofile
