#include <algorithm>
#include <topofile/check.hpp>
#include <topofile/io.hpp>

#include "cli/common.hpp"
#include "cli/console.hpp"
#include "cli/output.hpp"
#include "commands/policy_options.hpp"
#include "commands/probes_options.hpp"

namespace topofile::cli {
namespace {

int write_spec(const Arguments& arguments, const Topology& topology, const Health& health) {
    const std::string& file = arguments.at("--write-spec");
    spare_inputs(arguments, file, "a spec");
    write_file(file, draft_spec(topology));
    if (health.fails(Severity::warning)) {
        note("warning: check finds fault with this machine, and the draft takes it as it is");
    }
    return exit_fine;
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
    if (input == "-" && std::ranges::count(arguments.values("--spec"), "-") > 0) {
        throw Error(ErrorCode::bad_request, "only one of INPUT and --spec can be standard input");
    }
    CheckOptions options = check_options(arguments);
    const Topology topology = open_to_judge(*input, arguments, {.nvidia_smi = true, .counters = true});
    if (const auto since = arguments.value("--since")) {
        options.since = open_to_judge(*since, arguments, {.counters = true});
    }
    const Health health = check(topology, options);
    if (arguments.flag("--write-spec")) {
        return write_spec(arguments, topology, health);
    }
    for (const std::string& selector : health.exemptions.unused_ignores) {
        note("warning: there is no " + selector);
    }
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
            "Judges one machine by itself, without a golden file: missing and dead parts, links, cards and modules "
            "unlike their twins, fabric ports, and error counters. Each finding names the slot, and says why it "
            "matters and what to try. A rule that lacks its data raises nothing, and the summary names it; some need "
            "root.\n\n"
            "--spec also holds it to a file of expectations, which --write-spec drafts from a good machine. What the "
            "input cannot answer fails there.\n\n"
            "Exit code 0 if the machine is healthy, 1 if there is an error (see --fail-on), and 2 if it could not be "
            "checked.",
        .options = with_live_options(
            with_policy_options({input,
                                 {.name = "--since",
                                  .value = "INPUT",
                                  .help = "Judge how much the counters have grown since this capture",
                                  .is_input = true},
                                 spec_option(),
                                 {.name = "--write-spec",
                                  .value = "FILE",
                                  .help = "Draft a spec from this good machine, in place of the report",
                                  .command_line_only = true},
                                 {.name = "--severity",
                                  .value = "RULE=LEVEL",
                                  .help = "Make a rule's findings error, warning or info; silent skips it",
                                  .repeats = true},
                                 {.name = "--ignore",
                                  .value = "SELECTOR",
                                  .help = "Only count the findings in and below these objects",
                                  .repeats = true},
                                 {.name = "--config", .value = "FILE", .help = "Read options from this file"},
                                 {.name = "--list-rules", .help = "List the rules, and check nothing"},
                                 fail_on_option(),
                                 report_format_option(),
                                 json_option(),
                                 {.name = "--quiet", .letter = "-q", .help = "Print nothing; the exit code tells"}})),
        .examples = {{"sudo topofile check live", "Is this machine healthy?"},
                     {"topofile check live --fail-on warning --skip acs-redirect",
                      "Fail on warnings too, on a host of virtual machines"},
                     {"topofile check live --spec order.toml --waive port-down=mlx5_2/1",
                      "Is it what was ordered? One port has no cable"},
                     {"topofile check node.xml --format junit", "A report for a CI system"}},
        .run = run_check,
    };
}

const Registration check_command(50, "check", "Judge the health of one machine, without a golden file", define_check);

}  // namespace
}  // namespace topofile::cli
