#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <topofile/diagnostics.hpp>
#include <topofile/report.hpp>

namespace topofile::cli {

/// With a backslash before each `::` that starts a line, where a CI runner would obey it. Only a name can put one
/// there.
[[nodiscard]] std::string defused(std::string_view text);

/// Writes results to standard output, `defused`. Throws Error if that fails; a closed pipe ends the output quietly.
void print(std::string_view text);
/// `print` for a report, whose GitHub form is made of such commands.
void print(std::string_view report, ReportFormat format);
/// Writes one line to standard error, after the program's name.
void note(std::string_view line);
/// Writes the first few to standard error, and how many more there are.
void print_warnings(const Diagnostics& warnings);

/// True if standard output is a terminal and `NO_COLOR` is unset or empty.
[[nodiscard]] bool use_color();
/// The columns of the terminal on standard output, or `COLUMNS`.
[[nodiscard]] std::optional<unsigned> terminal_width();

}  // namespace topofile::cli
