#include <cerrno>
#include <cstdlib>
#include <fmt/format.h>
#include <system_error>
#include <topofile/launch.hpp>
#include <topofile/placement.hpp>
#include <unistd.h>

#include "cli/common.hpp"
#include "cli/console.hpp"
#include "commands/place_options.hpp"

namespace topofile::cli {
namespace {

LocalRank own_rank(const Arguments& arguments) {
    const auto rank = count_option(arguments, "--rank", 0);
    const auto ranks = count_option(arguments, "--ranks");
    const auto launched = rank && ranks ? std::nullopt : local_rank();
    if (!rank && !launched && ranks != 1U) {
        throw Error(ErrorCode::bad_request,
                    "no launcher has set a local rank (SLURM_LOCALID, OMPI_COMM_WORLD_LOCAL_RANK or MPI_LOCALRANKID); "
                    "run this under srun or mpirun, or give --rank and -n");
    }
    LocalRank own = launched.value_or(LocalRank{});
    own.rank = rank.value_or(own.rank);
    own.ranks = ranks ? ranks : own.ranks;
    if (own.ranks.value_or(0) == 0) {
        throw Error(ErrorCode::bad_request, "the number of ranks on this machine is unknown; give it with -n");
    }
    require_rank(own.rank, *own.ranks);
    return own;
}

[[noreturn]] void become(std::vector<std::string> words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) {
        pointers.push_back(word.data());
    }
    pointers.push_back(nullptr);
    execvp(pointers.front(), pointers.data());
    const std::string why = std::generic_category().message(errno);
    throw Error(ErrorCode::io, fmt::format("cannot run {}: {}", words.front(), why));
}

int run_exec(const Arguments& arguments) {
    const LocalRank own = own_rank(arguments);
    const Topology topology = open_input(arguments.at("--input"));
    PlaceOptions options = launch_options(arguments, *own.ranks);
    options.own_rank = own.rank;
    const Rank rank = place(topology, options).at(own.rank);
    Diagnostics notes;
    bind_cpus(rank.cpus);
    if (!arguments.flag("--no-mem-bind") && topology.all(Kind::numa).size() > 1 && !rank.numa_nodes.empty()) {
        try {
            bind_memory(rank.numa_nodes);
        } catch (const Error& refusal) {
            // Containers often forbid this. The kernel then still prefers the memory beside the CPUs.
            notes.push_back({.message = refusal.what()});
        }
    }
    std::vector<Variable> variables = rank_environment(topology, rank, notes);
    variables.push_back({.name = "TOPOFILE_RANK", .value = std::to_string(rank.rank)});
    std::string settings;
    for (const Variable& variable : variables) {
        setenv(variable.name.c_str(), variable.value.c_str(), 1);
        settings += fmt::format(" {}={}", variable.name, variable.value);
    }
    if (arguments.flag("--verbose")) {
        note(fmt::format("rank {} of {} on CPUs {}:{}", rank.rank, *own.ranks, rank.cpus.to_string(), settings));
    }
    print_warnings(own.rank == 0 ? notes : Diagnostics{});
    become(arguments.values("PROGRAM"));
}

Command define_exec() {
    return {
        .description =
            "Runs a program as one rank of the plan that `topofile place` would print. It finds its local rank in the "
            "variables of Slurm, Open MPI or MPICH, binds itself to that rank's CPUs and memory, sets the OpenMP, GPU, "
            "UCX and NCCL variables, and becomes the program. Put -- before the program.\n\n"
            "If CUDA_VISIBLE_DEVICES, its like or Slurm leaves the job only some GPUs, the plan is made for those, and "
            "the rank gets its part of the inherited entries.\n\n"
            "The exit code is the program's, or 2 if it could not be started.",
        .options = with_launch_options({
            {.name = "PROGRAM", .help = "The program and its arguments", .required = true, .repeats = true},
            {.name = "--input",
             .letter = "-i",
             .value = "INPUT",
             .help = "This machine's topology, to save capturing it",
             .fallback = "live"},
            {.name = "--ranks",
             .letter = "-n",
             .value = "RANKS",
             .help = "Ranks on this machine, in place of the launcher's count"},
            {.name = "--rank", .value = "N", .help = "The local rank, in place of the launcher's"},
            {.name = "--no-mem-bind", .help = "Let the program take memory from any NUMA node"},
            {.name = "--verbose", .letter = "-v", .help = "Print the binding on standard error"},
        }),
        .examples = {{"srun --ntasks-per-node 8 --cpu-bind=none topofile exec -- ./app", "In an exclusive Slurm job"},
                     {"mpirun -n 8 --bind-to none topofile exec --threads 4 -- ./app", "Under Open MPI"},
                     {"topofile exec --rank 0 -n 2 -- env", "See what a rank gets"}},
        .run = run_exec,
    };
}

const Registration exec_command(95, "exec", "Bind this process as its MPI rank, and run a program", define_exec);

}  // namespace
}  // namespace topofile::cli
