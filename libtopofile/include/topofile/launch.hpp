#pragma once
#include <cstdint>
#include <optional>
#include <topofile/cpu_set.hpp>
#include <topofile/export.h>

namespace topofile {

/// A process's place among those of its job on the same machine.
struct LocalRank {
    std::uint32_t rank = 0;
    /// Unset if the launcher does not tell.
    std::optional<std::uint32_t> ranks;
};

/// From the variables of Slurm, Open MPI, MPICH or a kindred launcher; nullopt if there are none.
/// Throws Error if they are garbled.
[[nodiscard]] TOPOFILE_API std::optional<LocalRank> local_rank();

/// The CPUs that the calling thread may run on.
[[nodiscard]] TOPOFILE_API CpuSet bound_cpus();
/// Binds the calling thread, and all that it starts later, to these CPUs. Throws Error unless it gets all of them.
TOPOFILE_API void bind_cpus(const CpuSet& cpus);
/// Makes the calling thread, and all that it starts later, take memory from these NUMA nodes only. Throws Error if the
/// kernel refuses.
TOPOFILE_API void bind_memory(const CpuSet& numa_nodes);

}  // namespace topofile
