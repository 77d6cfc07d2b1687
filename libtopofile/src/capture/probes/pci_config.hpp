#pragma once
#include <cstdint>

#include "capture/source/dir.hpp"

namespace topofile::sysfs {

enum class ConfigAccess : std::uint8_t { none, header_only, full };

/// Sets what a function's configuration space tells and its own files did not: port type, ACS, CXL type and role,
/// serial number, and on old kernels the link and the bus numbers. Without root, only the header can be read.
ConfigAccess read_config_space(const Dir& dir, ObjectBuilder function);

}  // namespace topofile::sysfs
