#include <algorithm>
#include <filesystem>
#include <fmt/format.h>
#include <topofile/fleet.hpp>
#include <topofile/inventory.hpp>

#include "cli/common.hpp"
#include "cli/console.hpp"
#include "cli/progress.hpp"
#include "commands/diff_rules.hpp"
#include "commands/policy_options.hpp"

namespace topofile::cli {
namespace {

struct Role {
    std::string hosts;
    std::string input;
};

/// Reads `HOSTLIST=INPUT`, or an input alone, whose name may hold `=` too.
Role role_in(const std::string& golden) {
    const std::size_t equals = golden.find('=');
    std::error_code absent;
    if (equals == std::string::npos || golden.starts_with("synthetic:") || golden.find('/') < equals ||
        std::filesystem::exists(golden, absent)) {
        return {.input = golden};
    }
    if (equals == 0 || equals + 1 == golden.size()) {
        throw Error(ErrorCode::bad_request,
                    fmt::format("--golden: expected INPUT or HOSTLIST=INPUT, found \"{}\"", golden));
    }
    return {.hosts = golden.substr(0, equals), .input = golden.substr(equals + 1)};
}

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

/// How to read the nodes.
FleetOptions reading_options(const Arguments& arguments, ProgressBar& bar) {
    arguments.vet("--expect", try_host_list);
    return {.expect = arguments.values("--expect"),
            .names_from_files = arguments.flag("--names-from-files"),
            .threads = static_cast<unsigned>(arguments.number("--jobs", 1, 1024).value_or(0)),
            .progress = bar.counting("nodes"),
            .diff_progress = bar.counting("diffs")};
}

std::vector<Golden> goldens_of(const Arguments& arguments) {
    arguments.vet("--golden", [](const std::string& golden) {
        try_host_list(role_in(golden).hosts);
        require_input(role_in(golden).input);
    });
    std::vector<Golden> goldens;
    for (const std::string& golden : arguments.values("--golden")) {
        const Role role = role_in(golden);
        const auto same = std::ranges::find(goldens, role.input, &Golden::name);
        if (same != goldens.end() && !same->hosts.empty() && !role.hosts.empty()) {
            same->hosts += ',' + role.hosts;
        } else {
            goldens.push_back({.name = role.input, .topology = open_input(role.input), .hosts = role.hosts});
        }
    }
    return goldens;
}

Fleet read_fleet(const Arguments& arguments) {
    ProgressBar bar;
    FleetOptions options = reading_options(arguments, bar);
    options.rules = diff_rules(arguments);
    options.check = arguments.flag("--check");
    if (options.check || arguments.flag("--spec")) {
        options.checks = check_options(arguments);
    } else {
        for (const char* const policy : {"--waive", "--skip"}) {
            if (arguments.flag(policy) && !arguments.is_from_config(policy)) {
                throw Error(
                    ErrorCode::bad_request,
                    fmt::format("{} is for the findings of --check or --spec; --ignore leaves out changes", policy));
            }
        }
    }
    options.goldens = goldens_of(arguments);
    return group_fleet(arguments.values("PATH"), options);
}

Inventory read_inventory(const Arguments& arguments) {
    const bool json = arguments.flag("--json") || arguments.at("--format") == "json";
    for (const char* const verdict : {"--check", "--spec", "--golden", "--list-odd"}) {
        if (arguments.flag(verdict) && !arguments.is_from_config(verdict)) {
            throw Error(ErrorCode::bad_request, fmt::format("an inventory judges nothing, so it takes no {}", verdict));
        }
    }
    if ((json && arguments.flag("--csv")) ||
        (!json && arguments.at("--format") != "text" && !arguments.is_from_config("--format"))) {
        throw Error(ErrorCode::bad_request, "an inventory is either text, --csv or --json");
    }
    InventoryOptions options{.select = arguments.value("--select").value_or("machine"),
                             .attributes = arguments.values("--get"),
                             .format = json                      ? InventoryFormat::json
                                       : arguments.flag("--csv") ? InventoryFormat::csv
                                                                 : InventoryFormat::text};
    if (options.attributes.empty()) {
        options.attributes = {"product,slot,serial"};
    }
    ProgressBar bar;
    return take_inventory(arguments.values("PATH"), options, reading_options(arguments, bar));
}

int run_inventory(const Arguments& arguments) {
    const Inventory inventory = read_inventory(arguments);
    print(inventory.report);
    for (const UnreadableFile& file : inventory.unreadable) {
        note(file.message);
    }
    if (!inventory.missing.empty()) {
        note("no file from " + Fleet{.missing = inventory.missing}.odd_hosts());
    }
    return inventory.unreadable.empty() && inventory.missing.empty() ? exit_fine : exit_differs;
}

int run_fleet(const Arguments& arguments) {
    if (arguments.flag("--select") || arguments.flag("--get")) {
        return run_inventory(arguments);
    }
    if (arguments.flag("--csv")) {
        throw Error(ErrorCode::bad_request, "--csv is for an inventory; add --select or --get");
    }
    ReportOptions report = report_options(arguments, arguments.values("PATH").front());
    report.by_change = arguments.at("--by") == "change";
    const Fleet fleet = read_fleet(arguments);
    // A list of hosts has no place for what is wrong with a file.
    if (arguments.flag("--list-odd") || report.format == ReportFormat::reason) {
        std::ranges::for_each(fleet.unreadable, note, &UnreadableFile::message);
    }
    if (arguments.flag("--list-odd")) {
        const std::string hosts =
            fleet.odd_hosts(arguments.at("--odd-level") == "error" ? Severity::error : Severity::warning);
        print(hosts.empty() ? "" : hosts + '\n');
    } else {
        print(format_report(fleet, report), report.format);
    }
    return fleet.fails(report.fail_on) ? exit_differs : exit_fine;
}

Command define_fleet() {
    return {
        .description =
            "Groups nodes that match under the rules of diff, and says how each group differs from its reference: a "
            "golden file, or else the largest group of that kind of node. An unreadable file is listed, and does not "
            "stop the run. --by change lists each distinct change once, with its hosts. --check and --spec also judge "
            "every node by itself, and --select and --get list an inventory instead.\n\n"
            "Exit code 0 if no node has an error (see --fail-on); 1 if one does, or is unreadable or missing; "
            "and 2 if no node could be read.",
        .options = with_policy_options(with_diff_rules({
            {.name = "PATH",
             .help = "Node files in any format, and folders or tar archives of them",
             .required = true,
             .repeats = true},
            {.name = "--golden",
             .value = "INPUT",
             .help = "What a node should be; give one for each kind, or HOSTLIST=INPUT for those hosts",
             .repeats = true},
            {.name = "--by",
             .value = "VIEW",
             .help = "List groups of like nodes, or each change with its hosts",
             .choices = {"group", "change"},
             .fallback = "group"},
            {.name = "--check", .help = "Also run the health rules on every node"},
            spec_option(),
            {.name = "--select",
             .value = "SELECTOR",
             .help = "List these objects of every node, a line for each",
             .command_line_only = true},
            {.name = "--get",
             .value = "NAME,...",
             .help = "The attributes on those lines (default: product,slot,serial)",
             .repeats = true,
             .command_line_only = true},
            {.name = "--csv", .help = "Print those lines as CSV", .command_line_only = true},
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
        })),
        .examples = {{"topofile fleet nodes/", "Which nodes are unlike the rest, and how"},
                     {"topofile fleet nodes.tar.zst --golden gpu.xml --golden cpu.xml --expect 'node[001-512]'",
                      "Hold two kinds of node against their golden files"},
                     {"topofile fleet nodes/ --by change --check --golden 'a[001-060]=a100.xml' --golden h100.xml",
                      "Each fault once, with its hosts"},
                     {"topofile fleet nodes/ --list-odd --odd-level error", "The hosts to drain"},
                     {"topofile fleet nodes/ --select gpu --get slot,serial,firmware --csv", "An inventory"}},
        .default_config =
            [](const Arguments& arguments) {
                const auto& goldens = arguments.values("--golden");
                return goldens.empty() ? std::string() : config_beside(role_in(goldens.front()).input);
            },
        .run = run_fleet,
    };
}

const Registration fleet_command(55, "fleet", "Group many nodes, and explain the odd ones", define_fleet);

}  // namespace
}  // namespace topofile::cli
