#include <topofile/annotation.hpp>
#include <topofile/io.hpp>

#include "cli/common.hpp"
#include "cli/console.hpp"
#include "cli/output.hpp"

namespace topofile::cli {
namespace {

struct Assignment {
    std::string_view selector;
    std::string_view text;
};

/// Splits at the first `=` outside the selector's filters and quotes.
Assignment split_assignment(const std::string& option, std::string_view given) {
    for (std::size_t at = given.find_first_of("=[\""); at != std::string_view::npos;
         at = given.find_first_of("=[\"", at + 1)) {
        if (given[at] == '=') {
            return {.selector = given.substr(0, at), .text = given.substr(at + 1)};
        }
        at = std::min(given.find(given[at] == '[' ? ']' : '"', at + 1), given.size());
    }
    throw Error(ErrorCode::bad_request, option + " takes SELECTOR=TEXT, such as gpu:0=left, but there is no =");
}

int run_annotate(const Arguments& arguments) {
    if (!arguments.flag("--add") && !arguments.flag("--name") && !arguments.flag("--label")) {
        throw Error(ErrorCode::bad_request, "there is nothing to do: give --name, --label or --add");
    }
    Topology topology = open_input(arguments.at("INPUT"));
    for (const std::string& report : arguments.values("--add")) {
        Diagnostics warnings;
        topology = with_report(topology, report, warnings);
        print_warnings(warnings);
    }
    for (const std::string& given : arguments.values("--name")) {
        const Assignment name = split_assignment("--name", given);
        topology = with_name(topology, name.selector, name.text);
    }
    for (const std::string& given : arguments.values("--label")) {
        const Assignment label = split_assignment("--label", given);
        topology = with_label(topology, label.selector, label.text);
    }
    save_output(arguments, topology);
    return exit_fine;
}

Command define_annotate() {
    return {
        .description =
            "Writes a copy of a topology in which devices have names and objects have labels.\n\n"
            "A name stands for one object: it replaces the one before, works as a selector and shows in all output. "
            "Until it has one, a device goes by its PCI address. A label is a note on any number of objects. Empty "
            "text removes either.\n\n"
            "--add merges in the output of lspci, nvidia-smi, dmidecode, lscpu or numactl -H from the same machine. It "
            "fills in what the topology does not know.\n\n"
            "The exit code is 2 if a selector names nothing, a name is taken or a report is of another machine, and "
            "then nothing is written.",
        .options = {input_option(),
                    {.name = "--output",
                     .letter = "-o",
                     .value = "FILE",
                     .help = "Where to write; it may be INPUT",
                     .fallback = "-"},
                    {.name = "--add",
                     .value = "REPORT",
                     .help = "Merge in a report, before naming",
                     .repeats = true,
                     .is_input = true},
                    {.name = "--name", .value = "SELECTOR=NAME", .help = "Name one object", .repeats = true},
                    {.name = "--label", .value = "SELECTOR=TEXT", .help = "Label objects", .repeats = true}},
        .examples = {{"topofile annotate node.xml -o node.xml --name 3b:00.0=rail0", "Name a device by its address"},
                     {"topofile annotate node.xml -o node.xml --label 'core:0-1=for the OS'", "Label two cores"},
                     {"topofile annotate node.xml -o node.xml --name rail0=", "Remove a name"},
                     {"topofile annotate node.xml -o node.xml --add topo.txt",
                      "Add the NVLinks of nvidia-smi topo -m"}},
        .run = run_annotate,
    };
}

const Registration annotate_command(75, "annotate", "Name devices, label objects and add reports", define_annotate);

}  // namespace
}  // namespace topofile::cli
