#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <topofile/cpu_set.hpp>

namespace topofile {

/// Reads comma-separated 32-bit hex words, most significant first, as sysfs, NCCL and hwloc write them. A word may
/// start with `0x`, and may be short or empty.
[[nodiscard]] std::optional<CpuSet> parse_mask(std::string_view text);

/// As sysfs and NCCL write it: `00000001,00000000,000000ff`.
[[nodiscard]] std::string kernel_mask(const CpuSet& cpus);
/// As hwloc writes it: `0x00000001,,0x000000ff`.
[[nodiscard]] std::string hwloc_mask(const CpuSet& cpus);
/// One hex number, as taskset and srun take it: `0x100000000000000ff`.
[[nodiscard]] std::string taskset_mask(const CpuSet& cpus);

}  // namespace topofile
