#pragma once
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/attributes.hpp"

/// hwloc's words and numbers beside ours. The reader and the writer both work from these tables.
namespace topofile::hwloc {

/// Starts the name of an info in an hwloc file that carries one of our attributes: `topofile.link_width`.
inline constexpr std::string_view own_prefix = "topofile.";
/// Carries an `unread` object, as `topic` or `topic: reason`.
inline constexpr std::string_view unread_info = "topofile.unread";

/// Names of infos in our files that hold what was no info in hwloc's.
namespace kept {
inline constexpr std::string_view prefix = "hwloc.";
inline constexpr std::string_view name = "hwloc.name";
inline constexpr std::string_view dont_merge = "hwloc.dont_merge";
/// A page size and a count, with a space between.
inline constexpr std::string_view page_type = "hwloc.page_type";
/// The id of the package that holds a NUMA node with no CPUs near it.
inline constexpr std::string_view package = "hwloc.package";
}  // namespace kept

/// The value of the object's first `info` of that name.
[[nodiscard]] std::optional<std::string_view> kept_info(Object object, std::string_view name);

/// `L2Cache` or `L1iCache`; empty where hwloc has no such type.
[[nodiscard]] std::string_view cache_type_name(Object cache);

/// How an info's text differs from the attribute's.
enum class Spelling : std::uint8_t { same, kibibytes, counted_from_one, amd_uuid, core_type };

struct InfoSpec {
    KindSet on;
    std::string_view name;
    AttributeId attribute{};
    Spelling spelling = Spelling::same;
    /// Written only for the devices of this runtime.
    std::string_view runtime;
};

[[nodiscard]] std::span<const InfoSpec> info_table();
/// nullopt where the text says nothing, or not what the info should.
[[nodiscard]] std::optional<Value> decode(const InfoSpec& info, std::string_view text);
/// nullopt where `decode` would not give the value back.
[[nodiscard]] std::optional<std::string> encode(const InfoSpec& info, const Value& value, int version);

/// An `osdev_type`: a number up to v2, and a bit mask in v3.
struct DeviceType {
    std::uint64_t number = 0;
    std::uint64_t mask = 0;
};

struct DeviceSpec {
    Kind kind = Kind::device;
    DeviceType type;
    /// What tells it from the later rows of its type.
    std::string_view name_prefix;
    std::string_view subtype;
    std::string_view runtime;
};

/// The sort of OS device that a file means.
[[nodiscard]] const DeviceSpec& device_spec(std::uint64_t type, int version, std::string_view name,
                                            std::string_view subtype);
/// Null for a kind that hwloc has no device for.
[[nodiscard]] const DeviceSpec* device_spec(Kind kind, std::string_view runtime);

struct MemoryKindSpec {
    std::string_view kind;
    std::string_view subtype;
    /// The `kinds` of a v3 `memtier`.
    std::uint64_t tier_bits = 0;
};

inline constexpr std::array<MemoryKindSpec, 8> memory_kinds{{
    {.kind = "dram", .subtype = "DRAM", .tier_bits = 2},
    {.kind = "hbm", .subtype = "HBM", .tier_bits = 1},
    {.kind = "hbm", .subtype = "MCDRAM", .tier_bits = 1},
    {.kind = "gpu", .subtype = "GPUMemory", .tier_bits = 4},
    {.kind = "spm", .subtype = "SPM", .tier_bits = 8},
    {.kind = "nvm", .subtype = "NVM", .tier_bits = 16},
    {.kind = "cxl", .subtype = "CXL-DRAM", .tier_bits = 32 | 2},
    {.kind = "cxl_nvm", .subtype = "CXL-NVM", .tier_bits = 32 | 16},
}};

/// All that hwloc's DAX infos say about what the memory is.
[[nodiscard]] constexpr std::string_view dax_memory_kind(bool persistent, bool on_cxl) {
    return on_cxl ? (persistent ? "cxl_nvm" : "cxl") : (persistent ? "nvm" : "spm");
}

/// One of hwloc's standard memory attributes.
struct FigureSpec {
    std::string_view name;
    Key<std::uint64_t> key;
    std::uint64_t flags = 0;
    /// Our unit's count in hwloc's.
    std::uint64_t scale = 1;
    /// The two figures that hwloc takes its mean from.
    std::optional<std::array<Key<std::uint64_t>, 2>> mean_of;

    /// In our unit, but rounded down in hwloc's.
    [[nodiscard]] constexpr std::uint64_t mean(std::uint64_t reads, std::uint64_t writes) const {
        return (reads / scale + writes / scale) / 2 * scale;
    }
};

inline constexpr std::uint64_t mebibyte = 1 << 20;
inline constexpr std::uint64_t needs_initiator = 4;

// clang-format off
inline constexpr std::array<FigureSpec, 6> figures{{
    {.name = "Bandwidth", .key = attr::bandwidth, .flags = 5, .scale = mebibyte, .mean_of = {{attr::read_bandwidth, attr::write_bandwidth}}},
    {.name = "Latency", .key = attr::latency, .flags = 6, .mean_of = {{attr::read_latency, attr::write_latency}}},
    {.name = "ReadBandwidth", .key = attr::read_bandwidth, .flags = 5, .scale = mebibyte},
    {.name = "WriteBandwidth", .key = attr::write_bandwidth, .flags = 5, .scale = mebibyte},
    {.name = "ReadLatency", .key = attr::read_latency, .flags = 6},
    {.name = "WriteLatency", .key = attr::write_latency, .flags = 6},
}};
// clang-format on

/// A matrix of MB/s between GPUs.
struct FabricSpec {
    std::string_view matrix;
    std::string_view link_type;
    /// Whose devices stand for the GPUs.
    std::string_view runtime;
};

inline constexpr std::uint64_t megabyte = 1'000'000;

inline constexpr std::array<FabricSpec, 3> fabrics{{
    {.matrix = "NVLinkBandwidth", .link_type = "nvlink", .runtime = "nvml"},
    {.matrix = "XGMIBandwidth", .link_type = "xgmi", .runtime = "rsmi"},
    {.matrix = "XeLinkBandwidth", .link_type = "xelink", .runtime = "levelzero"},
}};

inline constexpr std::string_view numa_matrix = "NUMALatency";

/// The bits of a matrix's `kind`.
namespace matrix_kind {
inline constexpr std::uint64_t from_os = 1;
inline constexpr std::uint64_t latency = 4;
inline constexpr std::uint64_t bandwidth = 8;
inline constexpr std::uint64_t mixed_types = 16;
inline constexpr std::uint64_t hops = 32;
}  // namespace matrix_kind

/// The `kind` of a Group.
namespace group_kind {
inline constexpr std::uint64_t user = 0;
inline constexpr std::uint64_t sub_numa_cluster = 100;
inline constexpr std::uint64_t die = 104;
inline constexpr std::uint64_t book = 110;
inline constexpr std::uint64_t cluster = 222;
inline constexpr std::uint64_t distance = 900;
inline constexpr std::uint64_t io = 1000;
inline constexpr std::uint64_t memory = 1001;
}  // namespace group_kind

/// What hwloc gives as the revision of a function whose configuration space it could not read.
inline constexpr std::uint64_t unread_revision = 0xff;

/// By hwloc's number.
inline constexpr std::array<std::string_view, 3> cache_types{"unified", "data", "instruction"};
/// By the kernel's number, which hwloc copies.
inline constexpr std::array<std::string_view, 6> port_states{"nop", "down", "init", "armed", "active", "active_defer"};

}  // namespace topofile::hwloc
