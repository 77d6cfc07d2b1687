#pragma once
#include <string>
#include <topofile/check.hpp>

#include "base/json_writer.hpp"
#include "base/report_table.hpp"

/// Findings as the reports of `check` and `fleet` show them.
namespace topofile {

/// The fields of one element of a `findings` array.
JsonWriter& write_finding(JsonWriter& json, const Finding& finding);
/// The fields `unchecked`, `waived`, `ignored` and `unused_waivers`.
JsonWriter& write_omissions(JsonWriter& json, const std::vector<UncheckedRule>& rules, const Exemptions& exemptions);
/// The same for the end of a summary, each clause after a semicolon.
[[nodiscard]] std::string omissions_text(const std::vector<UncheckedRule>& rules, const Exemptions& exemptions);
[[nodiscard]] Gauge exemptions_gauge(const Exemptions& exemptions);
[[nodiscard]] ReportRow finding_row(const Finding& finding);

}  // namespace topofile
