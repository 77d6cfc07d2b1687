#include <array>
#include <topofile/diagnostics.hpp>
#include <topofile/query.hpp>

#include "cli/common.hpp"
#include "cli/console.hpp"

namespace topofile::cli {
namespace {

constexpr std::array<std::string_view, 8> query_formats{"table", "json",    "count",   "selectors",
                                                        "list",  "taskset", "numactl", "hwloc"};

QueryFormat query_format_of(const Arguments& arguments) {
    const bool count = arguments.flag("--count");
    const bool cpus = arguments.flag("--cpus");
    const QueryFormat implied = count ? QueryFormat::count : cpus ? QueryFormat::list : QueryFormat::table;
    const QueryFormat format =
        arguments.flag("--json") ? QueryFormat::json : chosen(query_formats, arguments.value("--format"), implied);
    const bool clash = (count && format != QueryFormat::count) || (cpus && format < QueryFormat::list) ||
                       (arguments.flag("--get") && format != QueryFormat::table);
    // JSON holds all three.
    if (clash && format != QueryFormat::json) {
        throw Error(ErrorCode::bad_request, "choose one thing to print: attributes, a count or CPUs");
    }
    return format;
}

int run_query(const Arguments& arguments) {
    const QueryOptions options{.format = query_format_of(arguments), .attributes = arguments.values("--get")};
    Diagnostics warnings;
    print(query(open_input(arguments.at("INPUT")), arguments.values("SELECTOR"), options, warnings));
    print_warnings(warnings);
    return exit_fine;
}

Command define_query() {
    return {
        .description =
            "Prints the objects that selectors name, their attributes, their number or their CPUs.\n\n"
            "A selector is package:1, gpu:all, core:0-3, a PCI address, an OS name or a name given by annotate. The "
            "numbers of cpu and numa are the OS's; all others, and all after a dot, are positions. package:1.core:0 "
            "nests, and nic[state=down] filters. Several selectors add up; `and` intersects and `except` subtracts.\n\n"
            "The exit code is 0, also if a filter leaves nothing, and 2 for a selector that names nothing.",
        .options = {input_option(),
                    {.name = "SELECTOR", .help = "What to select", .required = true, .repeats = true},
                    {.name = "--get",
                     .value = "NAME,...",
                     .help = "Print these attributes, with tabs between them",
                     .repeats = true},
                    {.name = "--count", .help = "Print the number of objects"},
                    {.name = "--cpus", .help = "Print their CPUs, as a list"},
                    {.name = "--format",
                     .value = "FORMAT",
                     .help = "What to print; list, taskset, numactl and hwloc are forms of the CPUs",
                     .choices = {query_formats.begin(), query_formats.end()}},
                    json_option()},
        .examples = {{"topofile query node.xml gpu:all --get address,numa_node,link", "Each GPU's node and link"},
                     {"topofile query node.xml 'nic[state=down]' --count", "How many NICs are down"},
                     {"topofile query node.xml core:all.cpu:0 and numa:1 --cpus", "One thread of each core of node 1"},
                     {"numactl $(topofile query live gpu:0 --format numactl) ./app", "Run beside a GPU"}},
        .run = run_query,
    };
}

const Registration query_command(80, "query", "Select objects, and print their attributes or CPUs", define_query);

}  // namespace
}  // namespace topofile::cli
