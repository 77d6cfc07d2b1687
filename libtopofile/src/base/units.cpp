#include "base/units.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <fmt/format.h>

#include "base/text.hpp"

namespace topofile {
namespace {

/// In GT/s, from PCIe's first generation.
constexpr std::array speeds{2.5, 5.0, 8.0, 16.0, 32.0, 64.0, 128.0};

struct Multiple {
    std::string_view unit;
    /// Its spellings, in lower case.
    std::string_view names;
    double factor = 1;
};

constexpr auto multiples = std::to_array<Multiple>({
    {"Mbit/s", "m mb/s mbps"},
    {"Mbit/s", "g gb/s gb/sec gbit/s gbps", 1e3},
    {"MHz", "ghz", 1e3},
    {"bytes/s", "mb/s", 1e6},
    {"bytes/s", "gb/s", 1e9},
});

}  // namespace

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

std::string format_rate(std::uint64_t megabits) {
    return format_rounded(static_cast<double>(megabits) / 1000) + " Gb/s";
}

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

std::optional<double> parse_in_unit(std::string_view text, std::string_view unit) {
    const std::string lower = to_lower(trim(text));
    if (unit == "bytes") {
        const auto bytes = parse_bytes(lower);
        return bytes ? std::optional(static_cast<double>(*bytes)) : std::nullopt;
    }
    if (unit == "GT/s" && lower.starts_with("gen")) {
        const std::uint64_t generation = parse_unsigned(trim(lower.substr(3))).value_or(0);
        return generation >= 1 && generation <= speeds.size() ? std::optional(speeds.at(generation - 1)) : std::nullopt;
    }
    const std::string_view rest = std::string_view(lower).substr(unit == "lanes" && lower.starts_with('x') ? 1 : 0);
    const std::size_t end = rest.find_last_of("0123456789") + 1;
    const std::string_view name = trim(rest.substr(end));
    const auto number = parse_real(rest.substr(0, end));
    for (const Multiple& multiple : multiples) {
        if (number && multiple.unit == unit && std::ranges::count(words(multiple.names), name) > 0) {
            return *number * multiple.factor;
        }
    }
    return name.empty() || name == to_lower(unit) ? number : std::nullopt;
}

std::optional<unsigned> pcie_generation(double gigatransfers) {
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
