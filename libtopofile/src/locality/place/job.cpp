#include "locality/place/job.hpp"

#include <algorithm>

#include "locality/distance/neighborhood.hpp"

namespace topofile::locality {

std::vector<Object> Job::gpus() const {
    std::vector<Object> usable = names.for_jobs();
    std::erase_if(usable, [&](Object gpu) {
        const GpuNames::Name* const name = names.find(gpu);
        const auto grant = name ? grants.by_runtime.find(name->runtime) : grants.by_runtime.end();
        return grant != grants.by_runtime.end() && !grant->second.entries.contains(gpu.index());
    });
    return usable;
}

std::shared_ptr<const Job> job_of(const Topology& topology, const Rank& rank) {
    if (rank.room) {
        return std::static_pointer_cast<const Job>(rank.room);
    }
    auto job = std::make_shared<Job>(Job{.names = GpuNames(topology)});
    offer_to_nccl(nics_as_fit_as(rank.nics, topology.nics()), *job);
    return job;
}

void note_once(Diagnostics& notes, std::string message) {
    if (std::ranges::find(notes, message, &Diagnostic::message) == notes.end()) {
        notes.push_back({.message = std::move(message)});
    }
}

}  // namespace topofile::locality
