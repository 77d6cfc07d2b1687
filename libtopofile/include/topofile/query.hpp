#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <topofile/diagnostics.hpp>
#include <topofile/export.h>
#include <topofile/growth.hpp>
#include <topofile/topology.hpp>
#include <vector>

namespace topofile {

/// The objects that an expression names, each once, in the order named. It may hold ranges (`core:0-3`, `gpu:all`),
/// nesting (`package:1.core:0`), filters (`nic[state=down]`) and set operations (`gpu:all - numa:0`).
/// Throws an Error that says what exists if a part of it is unknown or out of range.
[[nodiscard]] TOPOFILE_API std::vector<Object> select(const Topology& topology, std::string_view expression);

/// Like `select`, but throws Error unless the expression names exactly one object.
[[nodiscard]] TOPOFILE_API Object select_one(const Topology& topology, std::string_view expression);

/// The CPUs in or nearest to what an expression names.
[[nodiscard]] TOPOFILE_API CpuSet select_cpus(const Topology& topology, std::string_view expression);

/// What `query --get` prints: an attribute, or a derived property such as `numa_node`. A card has those of its OS
/// devices too, so there may be several. Empty where it is unknown. Throws Error if there is no such name.
[[nodiscard]] TOPOFILE_API std::vector<Value> values_of(Object object, std::string_view name);

enum class QueryFormat : std::uint8_t {
    table,      ///< A line for each object: what it is, or the chosen attributes.
    json,       ///< `{objects, cpus, numa_nodes}`
    count,      ///< The number of objects.
    selectors,  ///< One selector on each line.
    list,       ///< `0-3,8`
    taskset,    ///< `0x10f`
    numactl,    ///< `--physcpubind=0-3,8 --membind=0`
    hwloc,      ///< `0x0000010f`
};

TOPOFILE_INLINE
namespace abi2 {
struct QueryOptions {
    QueryFormat format = QueryFormat::table;
    /// The attributes to print in a table or in JSON, in place of the usual ones.
    std::vector<std::string> attributes;
    detail::Room room{};
};

/// What `topofile query` prints. `parts` are read as one expression, but a part that is a name may hold blanks.
[[nodiscard]] TOPOFILE_API std::string query(const Topology& topology, std::span<const std::string> parts,
                                             const QueryOptions& options = {});
/// The same, with a warning for a filter that cannot mean what it says, as `cache[size>1M]` or `numa[memory>64]`.
[[nodiscard]] TOPOFILE_API std::string query(const Topology& topology, std::span<const std::string> parts,
                                             const QueryOptions& options, Diagnostics& warnings);

}  // namespace abi2
}  // namespace topofile
