#pragma once
#include <cstddef>

/// Input past these is refused. docs/limits.md lists them for users.
namespace topofile::limits {

/// One topology file, after decompression.
inline constexpr std::size_t file_bytes = std::size_t{64} << 20;
/// All the members of a sysfs archive together.
inline constexpr std::size_t archive_bytes = std::size_t{256} << 20;
inline constexpr std::size_t archive_members = 1'000'000;
inline constexpr std::size_t spec_bytes = std::size_t{1} << 20;
inline constexpr std::size_t nesting = 256;
inline constexpr std::size_t objects = 500'000;
/// The sizes of all CPU sets but devices', added up: 256 levels of the most CPUs that there can be.
inline constexpr std::size_t cpu_set_members = std::size_t{1} << 24;
/// In reports: PCI functions or SMBIOS structures; the GPUs, and the NICs, of nvidia-smi; the entries of a folder.
inline constexpr std::size_t reported_functions = 32'768;
inline constexpr std::size_t reported_gpus = 256;
inline constexpr std::size_t report_files = 10'000;
/// Problems reported for one input; the rest are only counted.
inline constexpr std::size_t findings = 10'000;

}  // namespace topofile::limits
