#include <topofile/show.hpp>

#include "cli/common.hpp"
#include "cli/console.hpp"

namespace topofile::cli {
namespace {

int run_show(const Arguments& arguments) {
    if (arguments.flag("--summary") && arguments.flag("--cxl")) {
        throw Error(ErrorCode::bad_request, "give --summary or --cxl, not both");
    }
    const ShowView view = arguments.flag("--cxl")       ? ShowView::cxl
                          : arguments.flag("--summary") ? ShowView::summary
                                                        : ShowView::tree;
    const auto columns = static_cast<unsigned>(arguments.number("--width").value_or(terminal_width().value_or(0)));
    print(show(open_input(arguments.at("INPUT")), {.view = view,
                                                   .json = arguments.flag("--json"),
                                                   .color = use_color(),
                                                   .fold = !arguments.flag("--no-fold"),
                                                   .all_devices = arguments.flag("--all"),
                                                   .columns = columns,
                                                   .ascii = arguments.flag("--ascii")}));
    return exit_fine;
}

Command define_show() {
    return {
        .description =
            "Prints a machine as a tree: packages, NUMA nodes, caches and cores, and under each NUMA node its GPUs, "
            "NICs and drives. Siblings whose lines would read the same are folded into one. Where lines are too wide, "
            "what devices of one model have in common is said once, below the tree.\n\n"
            "--json gives the summary or, with --cxl, the CXL fabric; an unknown count is null. For every attribute "
            "as JSON, use convert.",
        .options = {input_option(),
                    {.name = "--summary", .help = "Counts only, with the cache levels"},
                    {.name = "--cxl", .help = "The CXL fabric and its regions"},
                    {.name = "--no-fold", .help = "One line for each object"},
                    {.name = "--all", .help = "Every PCI function, with bridges, empty ports and the chipset"},
                    {.name = "--width",
                     .value = "COLUMNS",
                     .help = "The width to fit, in place of the terminal's; 0 is no limit"},
                    {.name = "--ascii", .help = "Use no characters but ASCII"},
                    json_option()},
        .examples = {{"topofile show live", "This machine"},
                     {"topofile show node.xml --summary --json | jq .gpus", "How many GPUs a node has"},
                     {"topofile show live --cxl", "Which cards back which NUMA nodes"}},
        .run = run_show,
    };
}

const Registration show_command(20, "show", "Print a machine as a tree, or its counts", define_show);

}  // namespace
}  // namespace topofile::cli
