#pragma once
#include <topofile/report.hpp>

#include "base/json_writer.hpp"
#include "base/report_table.hpp"

/// A change as the reports of `diff` and `fleet` show it.
namespace topofile {

/// Writes one element of a `changes` array.
void write_change(JsonWriter& json, const Change& change);
[[nodiscard]] ReportRow row_of(const Change& change);

}  // namespace topofile
