#include <algorithm>
#include <topofile/io.hpp>
#include <topofile/validation.hpp>

#include "cli/command.hpp"
#include "cli/common.hpp"
#include "cli/console.hpp"

namespace topofile::cli {
namespace {

int run_validate(const Arguments& arguments) {
    const bool json = arguments.flag("--json");
    int status = exit_fine;
    Diagnostics findings;
    for (const std::string& file : arguments.values("FILE")) {
        try {
            for (Diagnostic& finding : validate(file)) {
                status = std::max(status, finding.severity == Severity::error ? exit_differs : exit_fine);
                findings.push_back(std::move(finding));
            }
        } catch (const Error& error) {
            status = exit_trouble;
            note(error.what());
            if (json) {
                Location where = error.where().file.empty() ? Location{file} : error.where();
                findings.push_back({Severity::error, std::move(where), error.message()});
            }
        }
    }
    print(format_problems(findings, json ? ReportFormat::json : ReportFormat::text));
    return status;
}

Command define_validate() {
    return {.description =
                "Lists every problem in topofile, hwloc and NCCL files, as file:line:column: message. It checks "
                "syntax, types and ranges, and sense: a CPU in two cores, a PCI address given twice, a distance "
                "matrix of the wrong size, a reference to nothing. A sound file prints nothing.\n\n"
                "Exits with 0 if all files are sound, warnings or not; with 1 if one has an error; and with 2 if one "
                "could not be judged, as it is unreadable, past a limit or of a newer major version.",
            .options = {{.name = "FILE", .help = "The files, or any other inputs", .required = true, .repeats = true},
                        json_option()},
            .examples = {{"topofile validate golden/*.xml", "Check files that people edit"},
                         {"topofile validate --json node.xml", "The same for a program"}},
            .run = run_validate};
}

const Registration validate_command(65, "validate", "List every problem in topology files", define_validate);

}  // namespace
}  // namespace topofile::cli
