#pragma once
#include "model/attributes.hpp"

/// Which version of the format a topology has, and which version's reader made it.
namespace topofile {

inline constexpr unsigned format_major = 1;
inline constexpr unsigned format_minor = 1;

/// That of the file that it came from, if any, raised to the newest element or attribute that it holds.
[[nodiscard]] unsigned minor_version_of(Object any);
/// Its silence on what later minor versions added means nothing, as its reader never looked for that.
[[nodiscard]] unsigned reader_version_of(Object any);
/// The minor version whose readers first looked for such an object.
[[nodiscard]] unsigned since_of(Object object);

}  // namespace topofile
