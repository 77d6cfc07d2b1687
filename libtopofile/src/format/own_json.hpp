#pragma once
#include <string>
#include <string_view>
#include <topofile/topology.hpp>

#include "base/problems.hpp"

namespace topofile {

[[nodiscard]] Topology read_own_json(std::string_view text, Problems& problems);
[[nodiscard]] std::string write_own_json(const Topology& topology);

}  // namespace topofile
