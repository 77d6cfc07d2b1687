#include "cli/common.hpp"

#include <algorithm>
#include <array>
#include <topofile/io.hpp>

#include "cli/console.hpp"

namespace topofile::cli {
namespace {

/// In the order of their enumerations.
constexpr std::array<std::string_view, 7> report_formats{"text",   "json",   "junit",     "markdown",
                                                         "github", "reason", "prometheus"};
constexpr std::array<std::string_view, 3> severities{"info", "warning", "error"};

/// Never freed: the process is about to end, and taking a topology apart costs a tenth of loading it.
void keep(const Topology& topology) {
    static auto* const kept = new std::vector<Topology>();
    kept->push_back(topology);
}

}  // namespace

Option input_option(std::string name, const std::string& what) {
    return {.name = std::move(name),
            .help = what + ": a topology file, a sysfs folder or archive, a report, -, live, or synthetic:DESCRIPTION",
            .required = true,
            .is_input = true};
}

Option json_option() { return {.name = "--json", .help = "Print JSON"}; }

Option report_format_option(const std::vector<std::string>& more) {
    Option option{.name = "--format", .value = "FORMAT", .help = "The form of the report", .fallback = "text"};
    option.choices.assign(report_formats.begin(), report_formats.end());
    option.choices.insert(option.choices.end(), more.begin(), more.end());
    return option;
}

Option fail_on_option() {
    return {.name = "--fail-on",
            .value = "LEVEL",
            .help = "The lowest severity that gives exit code 1",
            .choices = {severities.rbegin(), severities.rend()},
            .fallback = "error"};
}

Topology open_input(const std::string& input, const CaptureOptions& options) {
    Diagnostics warnings;
    Topology topology = load_with(input, options, warnings);
    print_warnings(warnings);
    keep(topology);
    return topology;
}

std::vector<Topology> open_all(std::span<const std::string> inputs) {
    Diagnostics warnings;
    std::vector<Topology> topologies = load_all(inputs, warnings);
    print_warnings(warnings);
    std::ranges::for_each(topologies, keep);
    return topologies;
}

void require_input(const std::string& input) {
    std::error_code trouble;
    if (input != "-" && !std::filesystem::exists(input, trouble) && input != "live") {
        std::ignore = open_input(input);
    }
}

ReportOptions report_options(const Arguments& arguments, std::string subject) {
    return {.format = arguments.flag("--json")
                          ? ReportFormat::json
                          : chosen(report_formats, arguments.value("--format"), ReportFormat::text),
            .fail_on = chosen(severities, arguments.value("--fail-on"), Severity::error),
            .color = use_color(),
            .subject = std::move(subject)};
}

}  // namespace topofile::cli
