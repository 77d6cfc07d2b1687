#pragma once
#include <bit>
#include <cstdint>
#include <topofile/topology.hpp>

/// Folds values into a hash, which holds only within one process.
namespace topofile {

template <class Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
[[nodiscard]] std::uint64_t mix(std::uint64_t hash, Number number) {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    hash = (hash * odd + static_cast<std::uint64_t>(number) + 1) * odd;
    return hash ^ hash >> 29;
}

[[nodiscard]] inline std::uint64_t mix(std::uint64_t hash, double real) {
    return mix(hash, std::bit_cast<std::uint64_t>(real));
}

[[nodiscard]] inline std::uint64_t mix(std::uint64_t hash, std::string_view text) {
    return mix(hash, std::hash<std::string_view>()(text));
}

[[nodiscard]] inline std::uint64_t mix(std::uint64_t hash, PciAddress at) {
    return mix(hash, std::uint64_t{at.domain} << 16 | at.bus << 8U | at.device << 3U | at.function);
}

[[nodiscard]] inline std::uint64_t mix(std::uint64_t hash, const CpuSet& cpus) {
    for (const CpuSet::Range& range : cpus.ranges()) {
        hash = mix(hash, std::uint64_t{range.first} << 32 | range.last);
    }
    return mix(hash, cpus.ranges().size());
}

[[nodiscard]] inline std::uint64_t mix(std::uint64_t hash, const std::vector<std::uint64_t>& numbers) {
    return mix(hash, std::string_view(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof hash));
}

template <class T>
[[nodiscard]] std::uint64_t mix(std::uint64_t hash, const std::optional<T>& maybe) {
    return maybe ? mix(hash + 1, *maybe) : mix(hash, 0);
}

[[nodiscard]] inline std::uint64_t mix_value(std::uint64_t hash, const Value& value) {
    return std::visit([hash](const auto& content) { return mix(hash, content); }, value);
}

}  // namespace topofile
