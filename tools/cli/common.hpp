#pragma once
#include <algorithm>
#include <span>
#include <string>
#include <topofile/capture.hpp>
#include <topofile/report.hpp>
#include <topofile/topology.hpp>
#include <vector>

#include "cli/command.hpp"

/// Options and steps that several commands share.
namespace topofile::cli {

/// A required positional argument that takes any kind of input.
[[nodiscard]] Option input_option(std::string name = "INPUT", const std::string& what = "The machine");
/// `--json`
[[nodiscard]] Option json_option();
/// `--format`, with the report formats and `more`.
[[nodiscard]] Option report_format_option(const std::vector<std::string>& more = {});
/// `--fail-on`
[[nodiscard]] Option fail_on_option();

/// The enumerator at the place of `name` in `names`.
template <class Enum>
Enum chosen(std::span<const std::string_view> names, const std::optional<std::string>& name, Enum otherwise) {
    const auto found = std::ranges::find(names, name.value_or(""));
    return found != names.end() ? static_cast<Enum>(found - names.begin()) : otherwise;
}

/// `load`, with its warnings printed.
[[nodiscard]] Topology open_input(const std::string& input, const CaptureOptions& options = {});
/// `load_all`, with its warnings printed.
[[nodiscard]] std::vector<Topology> open_all(std::span<const std::string> inputs);
/// Throws Error if there is no such file or folder. It reads nothing, as a pipe can be read only once.
void require_input(const std::string& input);
/// From `--json`, `--format` and `--fail-on`.
[[nodiscard]] ReportOptions report_options(const Arguments& arguments, std::string subject);

}  // namespace topofile::cli
