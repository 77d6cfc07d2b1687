#pragma once
#include <span>
#include <string>

#include "base/report_table.hpp"

/// The forms of a report that other systems take in.
namespace topofile {

/// The rows at `fail_on` or above, in at most 200 bytes and without a line end; empty if there are none.
[[nodiscard]] std::string reason_from(std::span<const ReportRow* const> rows, Severity fail_on);

/// Prometheus's text format. It has no time stamps, which node_exporter's textfile collector refuses.
[[nodiscard]] std::string as_metrics(const ReportTable& table, Severity fail_on);

}  // namespace topofile
