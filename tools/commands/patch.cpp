#include <topofile/capture.hpp>
#include <topofile/io.hpp>
#include <topofile/patch.hpp>

#include "cli/common.hpp"
#include "cli/output.hpp"

namespace topofile::cli {
namespace {

/// Release 1.0.0 read nothing else of one, so its patches fit only that.
std::optional<Topology> sysfs_of_sosreport(const Topology& input, const std::string& path) {
    const Value* const source = input.machine().attribute("source");
    if (path == "-" || source == nullptr || std::get<std::string>(*source) != "report") {
        return std::nullopt;
    }
    try {
        Diagnostics told_already;
        return capture({.root = path, .settings = {{"system.reports", "off"}}}, told_already);
    } catch (const Error&) {
        return std::nullopt;
    }
}

int run_patch(const Arguments& arguments) {
    const std::string& patch = arguments.at("PATCH");
    if (patch == "-" && arguments.at("INPUT") == "-") {
        throw Error(ErrorCode::bad_request, "only one of INPUT and PATCH can be standard input");
    }
    const Topology input = open_input(arguments.at("INPUT"));
    const std::string text = read_file_text(patch);
    const auto apply_to = [&](const Topology& base) {
        return apply_patch(base, text, patch == "-" ? "standard input" : patch,
                           arguments.flag("--reverse") ? PatchDirection::reverse : PatchDirection::forward);
    };
    std::optional<Topology> result;
    try {
        result = apply_to(input);
    } catch (const Error&) {
        const std::optional<Topology> older = sysfs_of_sosreport(input, arguments.at("INPUT"));
        if (!older) {
            throw;
        }
        result = apply_to(*older);
    }
    save_output(arguments, *result);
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
