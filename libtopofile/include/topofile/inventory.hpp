#pragma once
#include <cstdint>
#include <string>
#include <topofile/export.h>
#include <topofile/fleet.hpp>
#include <topofile/growth.hpp>
#include <vector>

namespace topofile {

enum class InventoryFormat : std::uint8_t { text, csv, json };

TOPOFILE_INLINE
namespace abi2 {
struct InventoryOptions {
    /// A selector expression. A node on which it names nothing has no line.
    std::string select = "machine";
    /// As in `QueryOptions`.
    std::vector<std::string> attributes;
    InventoryFormat format = InventoryFormat::text;
    detail::Room room{};
};

struct Inventory {
    /// A line or an element for each object, by host.
    std::string report;
    std::vector<UnreadableFile> unreadable;
    std::vector<std::string> missing;
    detail::Room room{};
};

/// Lists the chosen objects of every node. `nodes` says how to read and name those; its golden files and rules play no
/// part. Throws Error if no node can be read, or an option is wrong.
[[nodiscard]] TOPOFILE_API Inventory take_inventory(const std::vector<std::string>& paths,
                                                    const InventoryOptions& options, const FleetOptions& nodes = {});

}  // namespace abi2
}  // namespace topofile
