#include <algorithm>
#include <fmt/format.h>
#include <numeric>
#include <set>
#include <topofile/placement.hpp>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "locality/distance/neighborhood.hpp"
#include "locality/place/job.hpp"
#include "locality/place/share.hpp"
#include "locality/refuse.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/pcie_link.hpp"

namespace topofile {
namespace {

using namespace locality;

void check_counts(const PlaceOptions& options) {
    const auto check = [](std::string_view what, std::optional<std::uint32_t> count) {
        if (count && (*count == 0 || *count > PlaceOptions::most)) {
            refuse(fmt::format("the number of {} must be from 1 to {}, not {}", what, PlaceOptions::most, *count));
        }
    };
    check("ranks", options.ranks);
    check("threads", options.threads);
    check("hardware threads for each core", options.smt);
    if (options.own_rank >= options.ranks) {
        refuse(fmt::format("there is no rank {}: the ranks are 0 to {}", *options.own_rank, options.ranks - 1));
    }
}

std::size_t cores_for(std::size_t threads, std::size_t smt) { return (threads + smt - 1) / smt; }

/// How many threads run on each core: as asked, or else the fewest with which all threads fit.
std::size_t choose_smt(const std::vector<Core>& cores, const PlaceOptions& options) {
    const std::size_t most = std::ranges::max(mapped(cores, [](const Core& core) { return core.cpus.size(); }));
    if (options.smt > most) {
        refuse(fmt::format("{} hardware threads for each core were asked for, but the usable cores have at most {}",
                           *options.smt, most));
    }
    for (std::size_t smt = 1; !options.smt && options.threads && smt <= most; ++smt) {
        const auto fit = std::ranges::count_if(cores, [&](const Core& core) { return core.cpus.size() >= smt; });
        if (options.ranks * cores_for(*options.threads, smt) <= static_cast<std::size_t>(fit)) {
            return smt;
        }
    }
    return options.smt.value_or(1);
}

void check_supply(const Resources& resources, const Demand& demand, const PlaceOptions& options) {
    const std::string ranks = count_of(demand.ranks, "rank");
    const std::size_t cores = demand.ranks * demand.cores_each.value_or(1);
    if (cores > resources.cores.size() && !demand.oversubscribe) {
        refuse(
            fmt::format("{} would need {}, but the job can use only {}; --oversubscribe lets ranks share cores",
                        options.threads ? fmt::format("{} of {}", ranks, count_of(*options.threads, "thread")) : ranks,
                        count_of(cores, "core"), resources.cores.size()));
    }
    const std::size_t gpus_each = demand.gpus_each.value_or(0);
    if (gpus_each > resources.gpus.size()) {
        refuse(fmt::format("each rank should have {}, but the job can use {}", count_of(gpus_each, "GPU"),
                           resources.gpus.empty() ? "none" : fmt::format("only {}", resources.gpus.size())));
    }
    if (demand.ranks * gpus_each > resources.gpus.size() && !demand.oversubscribe) {
        refuse(fmt::format("{} of {} would need {}, but the job can use only {}; --oversubscribe lets ranks share them",
                           ranks, count_of(gpus_each, "GPU"), count_of(demand.ranks * gpus_each, "GPU"),
                           resources.gpus.size()));
    }
}

/// `count` members, from the one at `skip`.
CpuSet slice(const CpuSet& cpus, std::size_t skip, std::size_t count) {
    CpuSet part;
    std::size_t position = 0;
    for (const std::uint32_t cpu : cpus) {
        if (position >= skip && position - skip < count) {
            part.add(cpu);
        }
        ++position;
    }
    return part;
}

/// Turns shares of cores into CPU masks, rank by rank.
class Binder {
public:
    Binder(const Resources& resources, const PlaceOptions& options, std::size_t smt, const std::vector<Indexes>& shares)
        : resources_(resources),
          options_(options),
          smt_(smt),
          exact_(options.smt || options.bind_to == CpuLevel::thread || options.map_by == CpuLevel::thread),
          sharers_(resources.cores.size()),
          served_(resources.cores.size()) {
        for (const Indexes& share : shares) {
            for (const std::size_t core : share) {
                ++sharers_[core];
            }
        }
        for (const Core& core : resources.cores) {
            usable_ |= options.smt ? slice(core.cpus, 0, smt) : core.cpus;
        }
    }

    void bind(const Indexes& share, Rank& rank) {
        const std::vector<CpuSet> parts = mapped(share, [&](std::size_t core) { return next_part_of(core); });
        rank.cores = mapped(share, [&](std::size_t core) { return resources_.cores[core].object; });
        rank.cpus =
            exact_ ? one_for_each_thread(parts) : std::accumulate(parts.begin(), parts.end(), CpuSet(), std::bit_or());
        rank.threads = options_.threads.value_or(options_.smt ? rank.cpus.size() : share.size());
        for (const std::size_t core : options_.bind_to < CpuLevel::core ? share : Indexes{}) {
            const auto holder = resources_.cores[core].holder(options_.bind_to);
            if (!holder) {
                refuse(fmt::format("ranks cannot be bound to that level: the file records none around {}",
                                   resources_.cores[core].object.selector()));
            }
            rank.cpus |= holder->cpus() & usable_;
        }
    }

private:
    /// Every core gets a thread before any gets a second.
    [[nodiscard]] CpuSet one_for_each_thread(const std::vector<CpuSet>& cores) const {
        CpuSet taken;
        std::size_t wanted = options_.threads.value_or(UINT32_MAX);
        for (std::size_t round = 0; round < smt_ && wanted > 0; ++round) {
            for (const CpuSet& core : cores) {
                if (wanted > 0 && round < core.size()) {
                    taken |= slice(core, round, 1);
                    --wanted;
                }
            }
        }
        return taken;
    }

    /// Ranks that share a core still get different hardware threads, as far as those go.
    CpuSet next_part_of(std::size_t core) {
        const CpuSet threads = resources_.cores[core].cpus & usable_;
        const std::size_t turn = served_[core]++;
        const std::size_t size = std::max<std::size_t>(threads.size() / sharers_[core], 1);
        return slice(threads, turn * size % threads.size(), size);
    }

    const Resources& resources_;
    const PlaceOptions& options_;
    std::size_t smt_;
    /// A mask holds one hardware thread for each of the rank's threads, and not whole cores.
    bool exact_;
    Indexes sharers_;
    Indexes served_;
    CpuSet usable_;
};

/// The nearest NIC of each of the rank's GPUs or, if it has none, of each of its NUMA nodes.
std::vector<Object> choose_nics(const Resources& resources, const Rank& rank, const Indexes& domains,
                                Neighborhood& nics, Takers& takers) {
    std::vector<Object> senders = rank.gpus;
    for (const std::size_t domain : senders.empty() ? domains : Indexes{}) {
        senders.push_back(resources.first_core(domain).node.value_or(resources.first_core(domain).object));
    }
    std::vector<Object> chosen;
    std::set<std::uint32_t> known;
    for (const Object sender : senders) {
        if (const auto nic = nics.take(function_of(sender), takers); nic && known.insert(nic->index()).second) {
            chosen.push_back(*nic);
        }
    }
    return chosen;
}

/// Slurm has chosen this rank's GPUs. If each rank has one to itself, all can take the seat that was planned for
/// theirs. Otherwise the cores stay, since the other ranks count on that, and only the NICs follow.
void follow_own_gpus(const Job& job, Neighborhood& nics, std::vector<Rank>& ranks, Rank& own) {
    std::set<std::uint32_t> taken;
    const bool one_each = std::ranges::all_of(ranks, [&](const Rank& rank) {
        return rank.gpus.size() == 1 && taken.insert(rank.gpus.front().index()).second;
    });
    const auto seat = std::ranges::find(ranks, job.grants.own, &Rank::gpus);
    if (job.grants.exclusive && one_each && seat != ranks.end()) {
        std::swap(seat->rank, own.rank);
        std::iter_swap(&*seat, &own);
        return;
    }
    own.gpus = job.grants.own;
    own.nics.clear();
    Takers takers;
    for (const Object gpu : job.names.for_jobs()) {
        const auto nic = nics.take(function_of(gpu), takers);
        if (nic && std::ranges::count(own.gpus, gpu) > 0 && std::ranges::count(own.nics, *nic) == 0) {
            own.nics.push_back(*nic);
        }
    }
}

/// Such a GPU stays in the plan: nothing says how its runtime then numbers the others.
void note_dead_gpus(std::span<const Rank> ranks, Diagnostics& notes) {
    for (const Rank& rank : ranks) {
        for (const Object gpu : rank.gpus) {
            if (const Object card = function_of(gpu); is_dead(card)) {
                note_once(notes, short_name(card) + " does not answer, so a rank that uses it will fail");
            }
        }
    }
}

}  // namespace

std::vector<Rank> abi2::place(const Topology& topology, const PlaceOptions& options) {
    check_counts(options);
    std::vector<Core> cores = usable_cores(topology, options);
    std::size_t smt = choose_smt(cores, options);
    Demand demand{.ranks = options.ranks,
                  .gpus_each = options.gpus_per_rank,
                  .map_by = options.map_by,
                  .oversubscribe = options.oversubscribe};
    if (options.threads) {
        demand.cores_each = cores_for(*options.threads, smt);
        demand.most_cores = options.smt ? 0 : *options.threads;
        std::erase_if(
            cores, [&](const Core& core) { return core.cpus.size() < std::min<std::size_t>(smt, *options.threads); });
    }
    const auto job = std::make_shared<Job>(Job{.names = GpuNames(topology),
                                               .ranks = options.ranks,
                                               .gpu_variables = options.gpu_variables,
                                               .nic_variables = options.nic_variables});
    if (options.own_rank && options.gpus_per_rank != 0U) {
        job->grants = inherited_grants(job->names, job->notes);
    } else if (options.gpus_per_rank != 0U) {
        // Inside a job, the cgroup hides the other jobs' GPUs from the driver's list too.
        job->names.note_driverless(job->notes);
    }
    const Resources resources =
        gather_resources(topology, options, std::move(cores),
                         options.gpus_per_rank == 0U ? std::vector<Object>{} : job->gpus(), job->notes);
    std::vector<Indexes> shares;
    if (options.threads && !options.smt && !options.map_by &&
        demand.ranks * *demand.cores_each > resources.cores.size()) {
        shares = pack_cores(resources, demand.ranks, *options.threads);
    }
    if (!shares.empty()) {
        // The hardware threads suffice, though no one number of them for each core does.
        demand.cores_each.reset();
        smt = *options.threads;
    }
    check_supply(resources, demand, options);

    if (shares.empty()) {
        shares = share_cores(resources, demand);
    }
    const std::vector<Indexes> gpus = share_gpus(resources, demand, shares);
    std::vector<CpuSet> memory;
    for (std::size_t domain = 0; domain < resources.domains.size(); ++domain) {
        const auto node = resources.first_core(domain).node;
        memory.push_back(node ? node_numbers(memory_near(topology, *node)) : CpuSet());
    }
    // Cores whose node is offline take memory wherever the others do.
    std::ranges::replace(memory, CpuSet(), std::accumulate(memory.begin(), memory.end(), CpuSet(), std::bit_or()));
    Binder binder(resources, options, smt, shares);
    Neighborhood nics(topology, Neighbor::nic, resources.nics);
    Takers takers;
    std::vector<Rank> ranks(options.ranks);
    for (std::uint32_t number = 0; number < options.ranks; ++number) {
        Rank& rank = ranks[number];
        rank.rank = number;
        binder.bind(shares[number], rank);
        const Indexes domains = resources.domains_holding(shares[number]);
        for (const std::size_t domain : domains) {
            rank.numa_nodes |= memory[domain];
        }
        // A wide mask lets the rank run in other nodes, so it may take their memory too.
        for (std::size_t domain = 0; options.bind_to < CpuLevel::core && domain < memory.size(); ++domain) {
            if (resources.first_core(domain).cpus.intersects(rank.cpus)) {
                rank.numa_nodes |= memory[domain];
            }
        }
        rank.gpus = mapped(gpus[number], [&](std::size_t gpu) { return resources.gpus[gpu].object; });
        rank.nics = choose_nics(resources, rank, domains, nics, takers);
        rank.room = job;
    }
    if (!job->grants.own.empty()) {
        follow_own_gpus(*job, nics, ranks, ranks[*options.own_rank]);
    }
    note_dead_gpus(ranks, job->notes);
    offer_to_nccl(nics_as_fit_as(ranks.front().nics, resources.nics), *job);
    return ranks;
}

}  // namespace topofile
