#pragma once
#include <string>
#include <topofile/diagnostics.hpp>

namespace topofile::locality {

/// The arguments ask for something that cannot be done.
[[noreturn]] inline void refuse(std::string why) { throw Error(ErrorCode::bad_request, std::move(why)); }

}  // namespace topofile::locality
