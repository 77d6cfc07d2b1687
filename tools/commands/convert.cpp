#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <topofile/capture.hpp>
#include <topofile/io.hpp>

#include "cli/command.hpp"
#include "cli/common.hpp"
#include "cli/output.hpp"

namespace topofile::cli {
namespace {

/// In the order of Format.
constexpr std::array<std::string_view, 5> file_format_names{"xml", "json", "hwloc2", "hwloc3", "nccl"};

std::map<PciAddress, PciAddress> parse_bus_map(const std::vector<std::string>& pairs) {
    std::map<PciAddress, PciAddress> bus_map;
    for (const std::string_view pair : pairs) {
        const std::size_t equals = pair.find('=');
        const auto from = PciAddress::parse(pair.substr(0, equals));
        const auto to = equals != std::string_view::npos ? PciAddress::parse(pair.substr(equals + 1)) : std::nullopt;
        if (!from || !to) {
            throw Error(
                ErrorCode::bad_request,
                fmt::format(R"(--map-bus: expected OLD=NEW, such as 0000:3b:00.0=0001:00:00.0, found "{}")", pair));
        }
        if (!bus_map.emplace(*from, *to).second) {
            throw Error(ErrorCode::bad_request, fmt::format("--map-bus: {} is mapped twice", from->to_string()));
        }
    }
    return bus_map;
}

int run_convert(const Arguments& arguments) {
    SaveOptions options{.bus_map = parse_bus_map(arguments.values("--map-bus"))};
    if (const auto name = arguments.value("--to")) {
        options.format = static_cast<Format>(std::ranges::find(file_format_names, *name) - file_format_names.begin());
    }
    const Topology topology = open_input(arguments.at("INPUT"));
    save_output(arguments, arguments.flag("--anonymize") ? anonymize(topology) : topology, options);
    return exit_fine;
}

Command define_convert() {
    return {
        .description =
            "Writes any input as topofile's XML or JSON, as hwloc's XML, or as the topology XML of NCCL and RCCL. "
            "What the format cannot hold is named in one line on standard error.\n\n"
            "Exits with 0, or with 2 if the input cannot be read or the output cannot be written.",
        .options = {input_option(),
                    {.name = "--output",
                     .letter = "-o",
                     .value = "FILE",
                     .help = "The file to write, as JSON if it is a .json; .gz, .bz2, .xz or .zst compresses it",
                     .fallback = "-"},
                    {.name = "--to",
                     .value = "FORMAT",
                     .help = "The format, whatever the name of the file",
                     .choices = {file_format_names.begin(), file_format_names.end()}},
                    {.name = "--map-bus",
                     .value = "OLD=NEW",
                     .help = "With --to nccl: write a PCI address as a virtual machine sees it",
                     .repeats = true},
                    {.name = "--anonymize", .help = "Leave out host names, serial numbers and hardware addresses"}},
        .examples = {{"topofile convert node.xml -o node.json", "The same machine as JSON, for jq"},
                     {"topofile convert lstopo.xml --anonymize -o node.xml.gz", "Import an hwloc file, fit to share"},
                     {"topofile convert node.xml --to hwloc2 -o hwloc.xml", "A file for HWLOC_XMLFILE"},
                     {"topofile convert host.xml --to nccl --map-bus 3b:00.0=0001:00:00.0 -o vm.xml",
                      "A file for NCCL_TOPO_FILE in a virtual machine"}},
        .run = run_convert};
}

const Registration convert_command(70, "convert", "Write a topology in another format", define_convert);

}  // namespace
}  // namespace topofile::cli
