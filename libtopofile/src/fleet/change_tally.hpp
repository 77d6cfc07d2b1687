#pragma once
#include <topofile/fleet.hpp>
#include <vector>

#include "fleet/roles.hpp"

namespace topofile::fleet {

/// The reference that a group's explanation starts from, be it by way of other groups.
[[nodiscard]] std::size_t reference_of(const Sorting& sorting, std::size_t group);

/// Each distinct change from a reference, once, with all the hosts that have it.
[[nodiscard]] std::vector<FleetChange> tally_changes(const Sorting& sorting, const NodeList& all,
                                                     const DiffOptions& rules, Workers& workers);

}  // namespace topofile::fleet
