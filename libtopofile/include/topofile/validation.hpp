#pragma once
#include <string>
#include <topofile/diagnostics.hpp>
#include <topofile/export.h>
#include <topofile/report.hpp>

namespace topofile {

/// What `validate` found: `file:line:column: message` on each line or, as JSON, `{findings: [{file, line, ...}]}`.
[[nodiscard]] TOPOFILE_API std::string format_problems(const Diagnostics& findings, ReportFormat format);

}  // namespace topofile
