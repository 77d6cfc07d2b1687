#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <topofile/diagnostics.hpp>
#include <topofile/export.h>
#include <topofile/growth.hpp>
#include <topofile/topology.hpp>
#include <vector>

namespace topofile {

enum class CpuLevel : std::uint8_t { numa, package, l3, core, thread };

enum class PlanFormat : std::uint8_t { table, json, srun, rankfile, hydra, env };

/// The lines of Slurm's `gres.conf` for the machine's GPUs. What had to be assumed is noted in `notes`.
[[nodiscard]] TOPOFILE_API std::string format_gres(const Topology& topology, Diagnostics& notes);

struct Variable {
    std::string name;
    std::string value;
};

TOPOFILE_INLINE
namespace abi2 {
struct PlaceOptions {
    /// The most ranks, and threads for each, that `place` accepts.
    static constexpr std::uint32_t most = 65536;

    std::uint32_t ranks = 1;
    /// Threads for each rank. If unset, the cores are shared out, and a rank runs a thread on each.
    std::optional<std::uint32_t> threads;
    /// How many hardware threads of each core to use.
    std::optional<std::uint32_t> smt;
    /// `performance`, `efficiency`, another `core_type`, or a selector such as `cpu_kind:0`. Empty is any.
    std::string core_kind;
    /// If unset, all GPUs are shared out.
    std::optional<std::uint32_t> gpus_per_rank;
    /// Deal the ranks to the objects of this level in turn. If unset, they follow the GPUs.
    std::optional<CpuLevel> map_by;
    /// Above `core`, a rank may run anywhere in the objects that hold its cores.
    CpuLevel bind_to = CpuLevel::core;
    /// Use only these: a selector expression or a list of CPU numbers. Empty is everything.
    std::string restrict_to;
    /// Leave these free: a selector expression or a list of CPU numbers.
    std::string reserve;
    /// Let ranks share cores where there are too few.
    bool oversubscribe = false;
    /// Set if this process is that rank. The plan then uses only the GPUs that its `CUDA_VISIBLE_DEVICES`, the like, or
    /// Slurm leaves it, and the rank's variables hold a choice of the inherited entries.
    std::optional<std::uint32_t> own_rank;
    /// Whether the ranks' variables choose their GPUs.
    bool gpu_variables = true;
    /// Whether they choose their NICs.
    bool nic_variables = true;
    detail::Room room{};
};

/// What one process gets. Its objects are valid while the topology lives.
struct Rank {
    std::uint32_t rank = 0;
    /// The CPUs to bind it to.
    CpuSet cpus;
    /// The NUMA nodes to take memory from, by the OS's numbers.
    CpuSet numa_nodes;
    /// The cores that were set aside for it.
    std::vector<Object> cores;
    /// How many threads it should run.
    std::uint32_t threads = 1;
    /// PCI functions or, for the partitions of a GPU, the `compute` objects below one.
    std::vector<Object> gpus;
    /// PCI functions.
    std::vector<Object> nics;
    detail::Room room{};
};

/// Gives each rank of one machine its cores, memory, GPUs and NICs. Throws an Error that says why if it cannot.
[[nodiscard]] TOPOFILE_API std::vector<Rank> place(const Topology& topology, const PlaceOptions& options);

struct PlanOptions {
    PlanFormat format = PlanFormat::table;
    /// The host in a rankfile. If empty: the machine's host name, or `localhost`.
    std::string host;
    detail::Room room{};
};

/// Writes a plan for a person or a launcher. What the format cannot say, or has to assume, is noted in `notes`.
[[nodiscard]] TOPOFILE_API std::string format_plan(const Topology& topology, std::span<const Rank> ranks,
                                                   const PlanOptions& options, Diagnostics& notes);

struct GresOptions {
    /// What Slurm takes for a socket: `numa` with `numa_node_as_socket`, and `l3` with `l3cache_as_socket`.
    CpuLevel socket = CpuLevel::package;
    detail::Room room{};
};

[[nodiscard]] TOPOFILE_API std::string format_gres(const Topology& topology, const GresOptions& options,
                                                   Diagnostics& notes);

/// The OpenMP, GPU runtime, UCX and NCCL variables for a rank. NCCL's are the same for all ranks of a plan.
[[nodiscard]] TOPOFILE_API std::vector<Variable> rank_environment(const Topology& topology, const Rank& rank,
                                                                  Diagnostics& notes);

}  // namespace abi2
}  // namespace topofile
