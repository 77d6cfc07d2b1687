#include <algorithm>
#include <topofile/check.hpp>

#include "cli/common.hpp"
#include "cli/console.hpp"
#include "commands/probes_options.hpp"

namespace topofile::cli {
namespace {

/// Each `--skip` may name several, with commas between them.
std::vector<std::string> rules_to_skip(const Arguments& arguments) {
    std::vector<std::string> rules;
    for (const std::string& list : arguments.values("--skip")) {
        for (std::size_t start = 0; start < list.size();) {
            const std::size_t end = std::min(list.find(',', start), list.size());
            rules.push_back(list.substr(start, end - start));
            start = end + 1;
        }
    }
    return rules;
}

int run_check(const Arguments& arguments) {
    const auto input = arguments.value("INPUT");
    const ReportOptions report = report_options(arguments, input.value_or(""));
    if (arguments.flag("--list-rules")) {
        print(format_rules(report.format));
        return exit_fine;
    }
    if (!input) {
        throw Error(ErrorCode::bad_request, "check needs an INPUT, such as live for this machine");
    }
    const Topology topology = open_to_judge(*input, arguments, {.nvidia_smi = true, .counters = true});
    CheckOptions options{.skip = rules_to_skip(arguments)};
    if (const auto since = arguments.value("--since")) {
        options.since = open_to_judge(*since, arguments, {.counters = true});
    }
    const Health health = check(topology, options);
    if (!arguments.flag("--quiet")) {
        print(format_report(health, report), report.format);
    }
    return health.fails(report.fail_on) ? exit_differs : exit_fine;
}

Command define_check() {
    Option input = input_option();
    input.required = false;
    return {
        .description =
            "Judges one machine by itself, without a golden file: missing and dead parts, links, cards and modules unlike their twins, fabric ports, and error counters. Each finding names the slot, and says why it matters and what to try. A rule that lacks its data raises nothing, and the summary names it; some need root.\n\n"
            "Exit code 0 if the machine is healthy, 1 if there is an error (see --fail-on), and 2 if it could not be "
            "checked.",
        .options =
            with_live_options({input,
                               {.name = "--since",
                                .value = "INPUT",
                                .help = "Judge how much the counters have grown since this capture",
                                .is_input = true},
                               {.name = "--skip", .value = "RULE", .help = "Leave out these rules", .repeats = true},
                               {.name = "--list-rules", .help = "List the rules, and check nothing"},
                               fail_on_option(),
                               report_format_option(),
                               json_option(),
                               {.name = "--quiet", .letter = "-q", .help = "Print nothing; the exit code tells"}}),
        .examples = {{"sudo topofile check live", "Is this machine healthy?"},
                     {"topofile check live --fail-on warning --skip acs-redirect",
                      "Fail on warnings too, on a host of virtual machines"},
                     {"topofile check node.xml --format junit", "A report for a CI system"}},
        .run = run_check,
    };
}

const Registration check_command(50, "check", "Judge the health of one machine, without a golden file", define_check);

}  // namespace
}  // namespace topofile::cli
