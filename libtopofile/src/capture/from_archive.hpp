#pragma once
#include <string>
#include <string_view>
#include <topofile/diagnostics.hpp>
#include <topofile/topology.hpp>

namespace topofile {

/// `capture` with default settings, for the bytes of a tar archive. `name` stands for it in messages.
[[nodiscard]] Topology capture_archive(std::string_view bytes, const std::string& name, Diagnostics& warnings);

}  // namespace topofile
