#pragma once
#include <string>
#include <topofile/fleet.hpp>
#include <vector>

#include "base/report_table.hpp"

/// A fleet by its faults, each with its hosts.
namespace topofile::fleet {

/// How many nodes have each severity as their worst.
struct Verdicts {
    std::size_t fine = 0;
    std::size_t warnings = 0;
    std::size_t errors = 0;
};
[[nodiscard]] Verdicts verdicts_of(const Fleet& fleet);

enum class Faults : std::uint8_t { findings, all };

/// A line for each: its severity, its headline and its hosts.
[[nodiscard]] std::string fault_lines(const Fleet& fleet, Faults which, const ReportOptions& options);
/// The same for the formats of CI systems.
[[nodiscard]] std::vector<ReportRow> fault_rows(const Fleet& fleet, Faults which);
/// Each host that fails, a tab and its reason.
[[nodiscard]] std::string reasons_of(const Fleet& fleet, Severity fail_on);
[[nodiscard]] std::string metrics_of(const Fleet& fleet, Severity fail_on);

}  // namespace topofile::fleet
