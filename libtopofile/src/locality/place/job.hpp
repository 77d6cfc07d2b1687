#pragma once
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <topofile/placement.hpp>
#include <vector>

#include "locality/place/grants.hpp"
#include "model/gpu_runtime.hpp"

namespace topofile::locality {

/// What all ranks of one plan have in common. Each rank's `room` holds it.
struct Job {
    GpuNames names;
    Grants grants;
    std::uint32_t ranks = 1;
    bool gpu_variables = true;
    bool nic_variables = true;
    /// What the plan had to give up.
    Diagnostics notes;
    /// NCCL numbers the NICs within its list and then merges what the ranks found, so all must get the same.
    std::vector<Variable> nccl_variables;
    Diagnostics nccl_notes;

    /// The GPUs and partitions that the grants leave, in PCI order.
    [[nodiscard]] std::vector<Object> gpus() const;
};

/// Fills in the job's variables for NCCL, which finds the nearest of these NICs by itself.
void offer_to_nccl(std::span<const Object> nics, Job& job);

/// For a rank that `place` did not make, or that has lost its `room`, a job with the whole machine.
[[nodiscard]] std::shared_ptr<const Job> job_of(const Topology& topology, const Rank& rank);

/// `rank_environment`, without the job's own notes.
[[nodiscard]] std::vector<Variable> environment_of(const Rank& rank, const Job& job, Diagnostics& notes);

/// Adds a warning, unless it is there already.
void note_once(Diagnostics& notes, std::string message);

}  // namespace topofile::locality
