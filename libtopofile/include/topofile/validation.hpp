#pragma once
#include <string>
#include <topofile/diagnostics.hpp>
#include <topofile/export.h>

/// Reports of what `validate`, in io.hpp, found.
namespace topofile {

/// A line for each, `file:line:column: message`, with `warning:` before a message that is no error.
[[nodiscard]] TOPOFILE_API std::string findings_as_text(const Diagnostics& findings);
/// `{"findings": [{"file", "line", "column", "severity", "message"}]}`
[[nodiscard]] TOPOFILE_API std::string findings_as_json(const Diagnostics& findings);

}  // namespace topofile
