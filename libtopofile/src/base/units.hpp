#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace topofile {

/// Three significant digits at most, in powers of 1024: `32 KiB`, `1.25 MiB`, `378 GiB`.
[[nodiscard]] std::string format_bytes(std::uint64_t bytes);
/// Three significant digits at most, with no unit: `63`, `31.5`, `0.25`.
[[nodiscard]] std::string format_rounded(double number);
/// `31.5 GB/s`
[[nodiscard]] std::string format_bandwidth(double bytes_per_s);
/// A network port's rate: `400 Gb/s`.
[[nodiscard]] std::string format_rate(std::uint64_t megabits);
/// Reads `4096`, `128MiB` or `1.5 GB`. kB to TB are powers of 1000; KiB to TiB, and a bare K, M, G or T, of 1024.
[[nodiscard]] std::optional<std::uint64_t> parse_bytes(std::string_view text);

/// A number in an attribute's `unit`, written bare or as our output has it: `400 Gb/s` or `400G` for Mbit/s, `Gen5` for
/// GT/s, `x16` for lanes, `3.7 GHz` for MHz.
[[nodiscard]] std::optional<double> parse_in_unit(std::string_view text, std::string_view unit);

/// The PCIe generation that signals at this many GT/s.
[[nodiscard]] std::optional<unsigned> pcie_generation(double gigatransfers);
/// What a PCIe link carries in one direction, after line coding.
[[nodiscard]] double pcie_bytes_per_s(double gigatransfers, std::uint64_t lanes);

}  // namespace topofile
