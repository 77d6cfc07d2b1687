#include <filesystem>
#include <fmt/format.h>
#include <topofile/diff.hpp>
#include <topofile/io.hpp>
#include <topofile/patch.hpp>
#include <topofile/query.hpp>

#include "cli/common.hpp"
#include "cli/console.hpp"
#include "commands/diff_rules.hpp"
#include "commands/probes_options.hpp"

namespace topofile::cli {
namespace {

/// One config file may serve machines with and without some card, so an address that names nothing is no mistake.
void check_selectors(const Arguments& arguments, const Diff& result, const Topology& golden) {
    for (const std::string& selector : result.unused_ignores) {
        if (!PciAddress::parse(selector.starts_with("pci:") ? selector.substr(4) : selector)) {
            vet_selector(arguments, selector, golden);
        }
        note(fmt::format("warning: there is no {} on either side", selector));
    }
}

DiffOptions diff_options(const Arguments& arguments) {
    DiffOptions options = diff_rules(arguments);
    options.strict = arguments.flag("--strict");
    return options;
}

int report_diff(const Arguments& arguments, const Topology& golden, const Topology& input) {
    const DiffOptions options = diff_options(arguments);
    ReportOptions report = report_options(arguments, arguments.at("INPUT"));
    report.fail_on = options.strict ? Severity::info : report.fail_on;

    const Diff result = diff(golden, input, options);
    check_selectors(arguments, result, golden);
    if (!arguments.flag("--quiet")) {
        const bool patch = arguments.at("--format") == "patch" && !arguments.flag("--json");
        print(patch ? make_patch(golden, input) : format_report(result, report), report.format);
    }
    return result.matches(report.fail_on) ? exit_fine : exit_differs;
}

/// Asking nvidia-smi takes seconds, and is of use only if the golden file has something to compare with.
Topology open_against(const Topology& golden, const Arguments& arguments) {
    const bool wanted =
        arguments.at("INPUT") == "live" && !select(golden, "compute[runtime=nvml] link[link_type=nvlink]").empty();
    return open_to_judge(arguments.at("INPUT"), arguments, {.nvidia_smi = wanted});
}

int update_golden(const Arguments& arguments) {
    const std::string& file = arguments.at("GOLDEN");
    const bool special = file == "-" || file == "live" || file.starts_with("synthetic:");
    std::error_code absent;
    const bool exists = std::filesystem::exists(file, absent);
    const SaveOptions options{.format = exists ? format_of(file) : std::nullopt};
    if (special || (exists && !options.format)) {
        throw Error(ErrorCode::bad_request, {file}, "--update rewrites only a topology file, and this is none");
    }
    const std::optional<Topology> before = exists ? std::optional(open_input(file)) : std::nullopt;
    Topology input = before ? open_against(*before, arguments)
                            : open_to_judge(arguments.at("INPUT"), arguments, {.nvidia_smi = true});
    if (before) {
        const Topology& golden = *before;
        report_diff(arguments, golden, with_labels_of(golden, input));
        input = accept_changes(golden, input, diff_options(arguments));
        // Another tool's file would lose what we do not read of it.
        if (input == golden) {
            return exit_fine;
        }
    }
    Diagnostics losses;
    save(input, file, options, losses);
    print_warnings(losses);
    if (!arguments.flag("--quiet")) {
        note(fmt::format("{} {}", exists ? "updated" : "created", file));
    }
    return exit_fine;
}

int run_diff(const Arguments& arguments) {
    if (arguments.at("GOLDEN") == "-" && arguments.at("INPUT") == "-") {
        throw Error(ErrorCode::bad_request, "only one of GOLDEN and INPUT can be standard input");
    }
    if (arguments.flag("--update")) {
        return update_golden(arguments);
    }
    std::error_code absent;
    if (std::filesystem::is_regular_file(arguments.at("GOLDEN"), absent) &&
        std::filesystem::is_regular_file(arguments.at("INPUT"), absent)) {
        const std::vector<Topology> both = open_all(std::vector{arguments.at("GOLDEN"), arguments.at("INPUT")});
        return report_diff(arguments, both.front(), both.back());
    }
    const Topology golden = open_input(arguments.at("GOLDEN"));
    return report_diff(arguments, golden, open_against(golden, arguments));
}

Command define_diff() {
    return {
        .description =
            "Compares a machine with a golden file, and prints one line for each thing that happened, errors first. "
            "Objects are matched by what they are and where they hang, so new bus numbers, names and serial numbers "
            "do not fail it, and neither does anything that one side does not know.\n\n"
            "Exits 0 if the machine matches, 1 if it differs, and 2 if the two could not be compared.",
        .options = with_live_options(with_diff_rules({
            input_option("GOLDEN", "What the machine should be"),
            input_option(),
            report_format_option({"patch"}),
            json_option(),
            fail_on_option(),
            {.name = "--strict",
             .help = "Also show host names, serial numbers and memory jitter, and fail on any change"},
            {.name = "--quiet", .letter = "-q", .help = "Print no report; only set the exit code"},
            {.name = "--update",
             .help = "Show the changes, then write them into GOLDEN; what was ignored or unread stays as it was",
             // From a file, it would make every later diff pass.
             .command_line_only = true},
        })),
        .examples = {{"topofile diff golden.xml live", "Has this machine changed?"},
                     {"topofile diff golden.xml node7.xml --fail-on warning --format junit",
                      "For CI, where older firmware fails too"},
                     {"topofile diff golden.xml live --ignore drive --severity gpu.link_width=warning",
                      "Leave the drives out, and go easy on GPUs that narrow their link when idle"},
                     {"topofile diff golden.xml live --update", "Accept the machine as it is now"}},
        .default_config = [](const Arguments& arguments) { return config_beside(arguments.at("GOLDEN")); },
        .run = run_diff};
}

const Registration diff_command(40, "diff", "Say what changed since a golden file", define_diff);

}  // namespace
}  // namespace topofile::cli
