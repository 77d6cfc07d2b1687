#include <cstdio>
#include <fmt/format.h>
#include <topofile/fleet.hpp>
#include <unistd.h>

#include "cli/common.hpp"
#include "cli/console.hpp"
#include "commands/diff_rules.hpp"

namespace topofile::cli {
namespace {

/// Drawn on standard error if that is a terminal, and wiped at the end.
class ProgressBar {
public:
    ProgressBar() = default;
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar() {
        if (drawn_at_ > 0) {
            std::fputs("\r\033[K", stderr);
        }
    }

    void show(std::size_t done, std::size_t found) {
        constexpr std::size_t width = 40;
        if (on_terminal_ && done > drawn_at_ + found / 200) {
            drawn_at_ = done;
            const std::string bar(width * done / found, '#');
            std::fputs(fmt::format("\r[{:{}}] {} of {} nodes", bar, width, done, found).c_str(), stderr);
        }
    }

private:
    bool on_terminal_ = isatty(STDERR_FILENO) != 0;
    std::size_t drawn_at_ = 0;
};

void try_host_list(const std::string& list) {
    try {
        std::ignore = group_fleet({}, {.expect = {list}, .threads = 1});
    } catch (const Error& error) {
        // That there are no nodes comes up only after the list has passed.
        if (error.code() != ErrorCode::io) {
            throw;
        }
    }
}

Fleet read_fleet(const Arguments& arguments) {
    arguments.vet("--expect", try_host_list);
    arguments.vet("--golden", require_input);
    ProgressBar bar;
    FleetOptions options{.rules = diff_rules(arguments),
                         .expect = arguments.values("--expect"),
                         .names_from_files = arguments.flag("--names-from-files"),
                         .threads = static_cast<unsigned>(arguments.number("--jobs", 1, 1024).value_or(0)),
                         .progress = [&](std::size_t done, std::size_t found) { bar.show(done, found); }};
    for (const std::string& golden : arguments.values("--golden")) {
        options.goldens.push_back({.name = golden, .topology = open_input(golden)});
    }
    return group_fleet(arguments.values("PATH"), options);
}

int run_fleet(const Arguments& arguments) {
    const ReportOptions report = report_options(arguments, arguments.values("PATH").front());
    const Fleet fleet = read_fleet(arguments);
    if (!arguments.flag("--list-odd")) {
        print(format_report(fleet, report), report.format);
        return fleet.fails(report.fail_on) ? exit_differs : exit_fine;
    }
    for (const UnreadableFile& file : fleet.unreadable) {
        note(file.message);
    }
    const std::string hosts =
        fleet.odd_hosts(arguments.at("--odd-level") == "error" ? Severity::error : Severity::warning);
    print(hosts.empty() ? "" : hosts + '\n');
    return fleet.fails(report.fail_on) ? exit_differs : exit_fine;
}

Command define_fleet() {
    return {
        .description =
            "Groups nodes that match under the rules of diff, and says how each group differs from its reference: a "
            "golden file, or else the largest group of that kind of node. An unreadable file is listed, and does not "
            "stop the run.\n\n"
            "Exit code 0 if no node differs by an error (see --fail-on); 1 if one does, or is unreadable or missing; "
            "and 2 if no node could be read.",
        .options = with_diff_rules({
            {.name = "PATH",
             .help = "Node files in any format, and folders or tar archives of them",
             .required = true,
             .repeats = true},
            {.name = "--golden",
             .value = "INPUT",
             .help = "What a node should be; give one for each kind of node",
             .repeats = true},
            {.name = "--expect",
             .value = "HOSTLIST",
             .help = "Also report those of these hosts that sent no file",
             .repeats = true},
            {.name = "--list-odd", .help = "Print only the hosts that differ or sent no good file, as a host list"},
            {.name = "--odd-level",
             .value = "LEVEL",
             .help = "The least difference that puts a host on that list",
             .choices = {"warning", "error"},
             .fallback = "warning"},
            {.name = "--names-from-files", .help = "Name hosts after their files, not by the host names inside"},
            {.name = "--jobs", .letter = "-j", .value = "N", .help = "Threads to use; by default one for each CPU"},
            fail_on_option(),
            report_format_option(),
            json_option(),
        }),
        .examples = {{"topofile fleet nodes/", "Which nodes are unlike the rest, and how"},
                     {"topofile fleet nodes.tar.zst --golden gpu.xml --golden cpu.xml --expect 'node[001-512]'",
                      "Hold two kinds of node against their golden files"},
                     {"topofile fleet nodes/ --list-odd --odd-level error", "The hosts to drain"}},
        .foreign_settings = {"--strict", "--quiet"},
        .default_config =
            [](const Arguments& arguments) {
                const auto& goldens = arguments.values("--golden");
                return goldens.empty() ? std::string() : config_beside(goldens.front());
            },
        .run = run_fleet,
    };
}

const Registration fleet_command(55, "fleet", "Group many nodes, and explain the odd ones", define_fleet);

}  // namespace
}  // namespace topofile::cli
