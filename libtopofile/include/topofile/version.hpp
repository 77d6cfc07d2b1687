#pragma once
#include <string>
#include <topofile/export.h>

namespace topofile {

/// The library's release, such as `1.1.0`.
[[nodiscard]] TOPOFILE_API std::string library_version();

/// The version of the file format that it writes, such as `1.1`.
[[nodiscard]] TOPOFILE_API std::string format_version();

}  // namespace topofile
