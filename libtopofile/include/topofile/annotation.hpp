#pragma once
#include <string>
#include <string_view>
#include <topofile/export.h>
#include <topofile/topology.hpp>

namespace topofile {

/// The name that a user gave it or its PCI function. By default a device has its PCI address, and the rest their
/// selector.
[[nodiscard]] TOPOFILE_API std::string name_of(Object object);

/// A copy in which the one object that `selector` names has this name in place of its last; empty removes it.
/// An OS name such as `mlx5_2` stands for its PCI function. Throws Error if the name already means something else.
[[nodiscard]] TOPOFILE_API Topology with_name(const Topology& topology, std::string_view selector,
                                              std::string_view name);

/// A copy in which every object that `selector` names has this label in place of its last; empty removes it.
[[nodiscard]] TOPOFILE_API Topology with_label(const Topology& topology, std::string_view selector,
                                               std::string_view label);

}  // namespace topofile
