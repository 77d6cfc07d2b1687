#pragma once
#include <cstdint>
#include <string>
#include <topofile/export.h>
#include <topofile/growth.hpp>
#include <topofile/topology.hpp>

namespace topofile {

enum class ShowView : std::uint8_t { tree, summary, cxl };

TOPOFILE_INLINE
namespace abi2 {
struct ShowOptions {
    ShowView view = ShowView::tree;
    /// The tree has no JSON form but the topology file itself, which `serialize` writes; with this it gives the
    /// summary.
    bool json = false;
    /// Terminal colours.
    bool color = false;
    /// Siblings that are identical all the way down share one line.
    bool fold = true;
    /// Lists the chipset's functions and empty ports too.
    bool all_devices = false;
    /// The width to fit; 0 is no limit.
    unsigned columns = 0;
    /// Nothing but ASCII.
    bool ascii = false;
    detail::Room room{};
};

/// A machine as text for a terminal, or as JSON.
[[nodiscard]] TOPOFILE_API std::string show(const Topology& topology, const ShowOptions& options = {});

}  // namespace abi2
}  // namespace topofile
