#pragma once
#include <string_view>
#include <topofile/topology.hpp>

/// Names that an input lacks, and names that are none.
namespace topofile {

/// The name of a common data-centre part, without its vendor; empty for any other. The table is built in, since the
/// installed `pci.ids` would make one file read differently from machine to machine.
[[nodiscard]] std::string_view known_product(Object function);

/// True for what a maker leaves in firmware in place of a name, such as `To be filled by O.E.M.`.
[[nodiscard]] bool is_placeholder(std::string_view name);

/// True if firmware names the machine, or at least its board.
[[nodiscard]] bool has_model(Object machine);

}  // namespace topofile
