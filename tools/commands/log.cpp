#include <topofile/history.hpp>

#include "cli/common.hpp"
#include "cli/console.hpp"
#include "cli/progress.hpp"
#include "commands/diff_rules.hpp"

namespace topofile::cli {
namespace {

History history_of(const Arguments& arguments) {
    ProgressBar bar;
    return read_history(
        arguments.values("PATH"),
        {.rules = diff_rules(arguments), .progress = bar.counting("captures"), .diff_progress = bar.counting("steps")});
}

int run_log(const Arguments& arguments) {
    const History history = history_of(arguments);
    print(format_report(history, report_options(arguments, "")));
    return history.unreadable.empty() ? exit_fine : exit_differs;
}

Command define_log() {
    return {
        .description =
            "Orders the captures of one machine by their time or, unless all have one, by name, and prints what "
            "changed from each to the next. Beyond what diff says, it shows a swapped part by its serial number, and "
            "says when a fault cleared.\n\n"
            "Exit code 0, whatever changed; 1 if a file was unreadable; and 2 if none could be read.",
        .options = with_diff_rules({{.name = "PATH",
                                     .help = "Captures in any format, and folders or tar archives of them",
                                     .required = true,
                                     .repeats = true},
                                    {.name = "--format",
                                     .value = "FORMAT",
                                     .help = "The form of the report",
                                     .choices = {"text", "json"},
                                     .fallback = "text"},
                                    json_option()}),
        .examples = {{"topofile log /var/lib/topofile/", "What has happened to this machine, and when?"},
                     {"topofile log captures/ live --ignore drive", "Up to now, and without the drives"}},
        .run = run_log,
    };
}

const Registration log_command(57, "log", "Say what changed in one machine, and when", define_log);

}  // namespace
}  // namespace topofile::cli
