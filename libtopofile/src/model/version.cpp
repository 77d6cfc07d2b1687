#include <fmt/format.h>
#include <topofile/version.hpp>

#include "model/values.hpp"

namespace topofile {

std::string library_version() { return TOPOFILE_VERSION; }

std::string format_version() { return fmt::format("{}.{}", format_major, format_minor); }

}  // namespace topofile
