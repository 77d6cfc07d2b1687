#pragma once
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <topofile/diagnostics.hpp>
#include <topofile/export.h>
#include <topofile/growth.hpp>
#include <topofile/topology.hpp>
#include <vector>

namespace topofile {

enum class Format : std::uint8_t { xml, json, hwloc2, hwloc3, nccl };

/// Opens any input: a topology file of any format, plain or compressed; a sysfs folder or archive; reports
/// such as lspci's, in a text, a folder or an archive; `-` for standard input; `live`; or `synthetic:DESCRIPTION`.
/// Content, not the name, decides the format. What contradicts itself is noted in `warnings`. Throws Error if the input
/// is unreadable or malformed.
[[nodiscard]] TOPOFILE_API Topology load(const std::string& input, Diagnostics& warnings);

/// `load` for each. It is quicker than that for the files of like machines, as it reads their processors once.
[[nodiscard]] TOPOFILE_API std::vector<Topology> load_all(std::span<const std::string> inputs, Diagnostics& warnings);

/// Like `load`, for the bytes of a file. `name` stands for the file in messages.
[[nodiscard]] TOPOFILE_API Topology parse(std::string bytes, const std::string& name, Diagnostics& warnings);

/// A copy with what a report adds to it. `report` is opened as by `load`. Values that are known already stay.
/// Throws Error if it is no report, or plainly one of another machine.
[[nodiscard]] TOPOFILE_API Topology with_report(const Topology& topology, const std::string& report,
                                                Diagnostics& warnings);

/// The format of a topology file, told by its content; hwloc 1 counts as `hwloc2`. nullopt for the inputs that are no
/// such file: a report, a folder, an archive, `-`, `live` and `synthetic:`. Throws Error if it is unreadable or no
/// topology.
[[nodiscard]] TOPOFILE_API std::optional<Format> format_of(const std::string& input);

/// Every problem in an input, in file order. It is sound if none is an error. Throws Error only if it cannot be
/// judged: it is unreadable, past a limit, or of a newer major version.
[[nodiscard]] TOPOFILE_API Diagnostics validate(const std::string& input);

/// The text of a UTF-8, UTF-16 or UTF-32 file, as UTF-8 without a byte-order mark. `-` is standard input.
[[nodiscard]] TOPOFILE_API std::string read_file_text(const std::filesystem::path& file);

/// Replaces a file atomically, compressed if its name ends in `.gz`, `.bz2`, `.xz` or `.zst`. `-` is standard output.
TOPOFILE_API void write_file(const std::filesystem::path& file, std::string_view bytes);

TOPOFILE_INLINE
namespace abi2 {
struct SaveOptions {
    /// If unset: JSON for a `.json` file, and otherwise XML.
    std::optional<Format> format;
    /// NCCL only: the addresses to write in place of the topology's own.
    std::map<PciAddress, PciAddress> bus_map;
    detail::Room room{};
};

/// The bytes of a topology file. What the format cannot hold is noted in `losses`.
[[nodiscard]] TOPOFILE_API std::string serialize(const Topology& topology, const SaveOptions& options,
                                                 Diagnostics& losses);

/// `serialize`, then `write_file`.
TOPOFILE_API void save(const Topology& topology, const std::filesystem::path& file, const SaveOptions& options,
                       Diagnostics& losses);

}  // namespace abi2
}  // namespace topofile
