#include <array>
#include <fmt/format.h>
#include <topofile/distance.hpp>
#include <topofile/query.hpp>

#include "cli/common.hpp"
#include "cli/console.hpp"

namespace topofile::cli {
namespace {

constexpr std::array<std::string_view, 4> neighbors{"nic", "gpu", "numa", "drive"};
constexpr std::array<std::string_view, 4> matrix_cells{"path", "bandwidth", "latency", "hops"};

[[noreturn]] void refuse_question(const std::string& why) { throw Error(ErrorCode::bad_request, why); }

/// The other formats say this themselves.
void warn_of_unseen_links(const Topology& topology, std::span<const Object> ends, const DistanceOptions& options) {
    Diagnostics warnings;
    for (std::string& sentence :
         options.format == DistanceFormat::csv ? unseen_links(topology, ends) : std::vector<std::string>{}) {
        warnings.push_back({.message = std::move(sentence)});
    }
    print_warnings(warnings);
}

std::string nearest_report(const Topology& topology, const std::string& from, const std::string& sort,
                           const DistanceOptions& options) {
    const std::vector<Object> starts = select(topology, from);
    if (starts.empty()) {
        refuse_question("the selector matches no object to start from");
    }
    const Neighbor neighbor = chosen(neighbors, sort, Neighbor::nic);
    const bool several = starts.size() > 1;
    const std::vector<Distance> paths =
        several ? nearest_to_each(topology, starts, neighbor) : nearest(topology, starts.front(), neighbor);
    if (paths.empty()) {
        note(fmt::format("there is no {} to rank", sort));
    }
    if (neighbor == Neighbor::gpu) {
        std::vector<Object> ends;
        for (const Distance& path : paths) {
            ends.insert(ends.end(), {path.from, path.to});
        }
        warn_of_unseen_links(topology, ends, options);
    }
    return several ? format_nearest_to_each(paths, options) : format_nearest(paths, options);
}

std::string distance_report(const Topology& topology, const Arguments& arguments, const DistanceOptions& options) {
    const auto from = arguments.value("A");
    const auto to = arguments.value("B");
    if (const auto sort = arguments.value("--nearest")) {
        if (!from || to) {
            refuse_question("--nearest takes one selector to start from, as in: distance INPUT gpu:all --nearest nic");
        }
        return nearest_report(topology, *from, *sort, options);
    }
    if (to) {
        const std::array ends{select_one(topology, *from), select_one(topology, *to)};
        warn_of_unseen_links(topology, ends, options);
        return format_distance(distance(topology, ends.front(), ends.back()), options);
    }
    const std::vector<Object> objects = from ? select(topology, *from) : std::vector<Object>{};
    if (from && objects.size() < 2) {
        refuse_question("give a second object, --nearest, or a selector of several objects for their matrix");
    }
    if (options.explain) {
        refuse_question("--explain takes a pair of objects, or --nearest");
    }
    warn_of_unseen_links(topology, from ? objects : topology.gpus(), options);
    return format_matrix(topology, objects, options);
}

int run_distance(const Arguments& arguments) {
    if (arguments.flag("--csv") && arguments.flag("--json")) {
        refuse_question("give --csv or --json, not both");
    }
    const DistanceFormat format = arguments.flag("--json")  ? DistanceFormat::json
                                  : arguments.flag("--csv") ? DistanceFormat::csv
                                                            : DistanceFormat::text;
    print(distance_report(open_input(arguments.at("INPUT")), arguments,
                          {.format = format,
                           .explain = arguments.flag("--explain"),
                           .cell = chosen(matrix_cells, arguments.value("--show"), MatrixCell::path)}));
    return exit_fine;
}

Command define_distance() {
    return {
        .description =
            "Prints the path between two devices, CPUs or NUMA nodes: its class (X, NV, PIX, PXB, PHB, NODE or SYS), "
            "its hops, an estimate of its latency, and the bandwidth of its narrowest link as it is trained now.\n\n"
            "Without a pair, it prints a matrix of the GPUs and NICs, or of the objects that A names.\n\n"
            "The exit code is 0, or 2 if the input or a selector is bad.",
        .options = {input_option(),
                    {.name = "A", .help = "Where the path starts"},
                    {.name = "B", .help = "Where it ends"},
                    {.name = "--nearest",
                     .value = "SORT",
                     .help = "Rank all of this sort by how well they serve A; if A is several, give the best for each",
                     .choices = {neighbors.begin(), neighbors.end()}},
                    {.name = "--explain", .help = "List the hops"},
                    {.name = "--show",
                     .value = "FIGURE",
                     .help = "What the matrix shows",
                     .choices = {matrix_cells.begin(), matrix_cells.end()},
                     .fallback = "path"},
                    {.name = "--csv", .help = "Print CSV"},
                    json_option()},
        .examples = {{"topofile distance node.xml", "The matrix of GPUs and NICs"},
                     {"topofile distance node.xml gpu:2 mlx5_2 --explain", "One path, hop by hop"},
                     {"topofile distance live gpu:0 --nearest nic", "Which NIC a GPU should use"},
                     {"topofile distance node.xml gpu:all --nearest nic", "The nearest NIC of each GPU"},
                     {"topofile distance node.xml numa:all --show latency", "A matrix of the NUMA nodes"}},
        .run = run_distance,
    };
}

const Registration distance_command(85, "distance", "Tell how far apart devices, CPUs and memory are", define_distance);

}  // namespace
}  // namespace topofile::cli
