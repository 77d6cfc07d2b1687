#include <topofile/io.hpp>
#include <topofile/patch.hpp>

#include "cli/common.hpp"
#include "cli/output.hpp"

namespace topofile::cli {
namespace {

int run_patch(const Arguments& arguments) {
    const std::string& patch = arguments.at("PATCH");
    if (patch == "-" && arguments.at("INPUT") == "-") {
        throw Error(ErrorCode::bad_request, "only one of INPUT and PATCH can be standard input");
    }
    const Topology input = open_input(arguments.at("INPUT"));
    const Topology result =
        apply_patch(input, read_file_text(patch), patch == "-" ? "standard input" : patch,
                    arguments.flag("--reverse") ? PatchDirection::reverse : PatchDirection::forward);
    save_output(arguments, result);
    return exit_fine;
}

Command define_patch() {
    return {.description =
                "Applies what `topofile diff --format patch` wrote. The result equals the other side of that diff in "
                "every value.\n\n"
                "Exits 0 on success. Exits 2, and leaves the output file alone, if the patch is damaged or was made "
                "for another topology.",
            .options = {input_option(),
                        {.name = "PATCH",
                         .help = "The patch file, or - for standard input",
                         .required = true,
                         .is_input = true},
                        {.name = "--output",
                         .letter = "-o",
                         .value = "FILE",
                         .help = "Where the result goes; the extension picks the format",
                         .fallback = "-"},
                        {.name = "--reverse", .letter = "-R", .help = "Undo the patch"}},
            .examples = {{"topofile diff golden.xml node7.xml --format patch > node7.patch",
                          "Keep only what sets a node apart"},
                         {"topofile patch golden.xml node7.patch -o node7.xml", "Get the node's file back"},
                         {"topofile patch node7.xml node7.patch --reverse -o golden.xml", "Or the golden file"}},
            .run = run_patch};
}

const Registration patch_command(45, "patch", "Apply a patch that diff wrote", define_patch);

}  // namespace
}  // namespace topofile::cli
