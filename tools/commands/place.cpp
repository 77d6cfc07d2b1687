#include <array>
#include <topofile/placement.hpp>

#include "cli/common.hpp"
#include "cli/console.hpp"
#include "commands/place_options.hpp"

namespace topofile::cli {
namespace {

constexpr std::array<std::string_view, 6> plan_formats{"table", "json", "srun", "rankfile", "hydra", "env"};
/// In the order of CpuLevel.
constexpr std::array<std::string_view, 3> slurm_sockets{"numa", "package", "l3"};

std::string plan_report(const Topology& topology, const Arguments& arguments, Diagnostics& notes) {
    const auto count = count_option(arguments, "--ranks");
    if (!count) {
        throw Error(ErrorCode::bad_request, "give the number of ranks on this machine with -n");
    }
    std::vector<Rank> ranks = place(topology, launch_options(arguments, *count));
    if (const auto only = count_option(arguments, "--rank", 0)) {
        require_rank(*only, *count);
        ranks = {ranks[*only]};
    }
    const PlanFormat format = arguments.flag("--json")
                                  ? PlanFormat::json
                                  : chosen(plan_formats, arguments.value("--format"), PlanFormat::table);
    return format_plan(topology, ranks, {.format = format, .host = arguments.value("--host").value_or("")}, notes);
}

int run_place(const Arguments& arguments) {
    const Topology topology = open_input(arguments.at("INPUT"));
    Diagnostics notes;
    const bool gres = arguments.at("--format") == "gres" && !arguments.flag("--json");
    const GresOptions sockets{.socket = chosen(slurm_sockets, arguments.value("--slurm-socket"), CpuLevel::package)};
    print(gres ? format_gres(topology, sockets, notes) : plan_report(topology, arguments, notes));
    if (gres && (arguments.value("--restrict") || arguments.value("--reserve"))) {
        notes.push_back({.message = "gres.conf lists every GPU; --restrict and --reserve are only for plans"});
    }
    print_warnings(notes);
    return exit_fine;
}

Command define_place() {
    std::vector<std::string> all_formats(plan_formats.begin(), plan_formats.end());
    all_formats.emplace_back("gres");
    return {
        .description =
            "Gives each rank on one machine its cores, memory, GPUs and NIC. A rank gets the GPUs of its own NUMA "
            "node, or else of the nearest. Ranks keep within an L3 cache and a NUMA node where they can, and have "
            "cores of their own.\n\n"
            "srun and hydra print options for Slurm and MPICH; rankfile is for Open MPI; gres prints the lines of "
            "gres.conf; env prints a line of variables for each rank.\n\n"
            "The exit code is 0, or 2 if the request cannot be met.",
        .options = with_launch_options({
            input_option(),
            {.name = "--ranks", .letter = "-n", .value = "RANKS", .help = "How many ranks run on this machine"},
            {.name = "--format",
             .value = "FORMAT",
             .help = "What to print",
             .choices = all_formats,
             .fallback = "table"},
            json_option(),
            {.name = "--rank", .value = "N", .help = "Print only this rank"},
            {.name = "--host", .value = "NAME", .help = "The host in a rankfile; by default, the one in INPUT"},
            {.name = "--slurm-socket",
             .value = "LEVEL",
             .help = "For gres: what Slurm takes for a socket, as with numa_node_as_socket or l3cache_as_socket",
             .choices = {slurm_sockets.begin(), slurm_sockets.end()},
             .fallback = "package"},
        }),
        .examples = {{"topofile place node.xml -n 8", "The plan, as a table"},
                     {"topofile place node.xml -n 16 --threads 4 --reserve core:0", "Leave a core to the OS"},
                     {"srun --ntasks-per-node 8 $(topofile place node.xml -n 8 --format srun) ./app",
                      "In an exclusive Slurm job"},
                     {"topofile place node.xml --format gres", "The node's lines of gres.conf"}},
        .run = run_place,
    };
}

const Registration place_command(90, "place", "Give MPI ranks their cores, memory, GPUs and NICs", define_place);

}  // namespace
}  // namespace topofile::cli
