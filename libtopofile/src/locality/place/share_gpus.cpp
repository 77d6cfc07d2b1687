#include <algorithm>
#include <map>

#include "base/lists.hpp"
#include "locality/place/share.hpp"
#include "model/affinity.hpp"

namespace topofile::locality {
namespace {

class GpuSharing {
public:
    GpuSharing(const Resources& resources, const Demand& demand, const std::vector<Indexes>& cores_of_ranks)
        : resources_(resources),
          demand_(demand),
          cores_(cores_of_ranks),
          domains_(mapped(cores_, [&](const Indexes& cores) { return resources.domains_holding(cores); })),
          exclusive_(demand.gpus_each && demand.ranks * *demand.gpus_each <= resources.gpus.size()),
          shares_(demand.ranks),
          users_(resources.gpus.size()) {}

    std::vector<Indexes> run() && {
        std::vector<Indexes> choices;
        std::vector<std::pair<bool, std::size_t>> turns;
        for (std::size_t rank = 0; rank < demand_.ranks; ++rank) {
            const Indexes own = gpus_of(rank, &Domain::own_gpus);
            choices.push_back(own.empty() ? gpus_of(rank, &Domain::near_gpus) : own);
            turns.emplace_back(own.empty(), choices.back().size());
        }
        // Those with the least choice pick first, and the guests from nodes without GPUs even out what is left.
        Indexes order = first_indexes(demand_.ranks);
        std::ranges::stable_sort(order, {}, [&](std::size_t rank) { return turns[rank]; });
        for (const std::size_t rank : order) {
            pick(rank, choices[rank]);
        }
        for (const std::size_t rank : demand_.gpus_each ? order : Indexes{}) {
            pick(rank, first_indexes(resources_.gpus.size()));
        }
        if (!demand_.gpus_each) {
            hand_out_the_rest(0);
            // Many ranks that were told to crowd into a few nodes keep to the GPUs there.
            if (!demand_.map_by || demand_.ranks < resources_.gpus.size()) {
                hand_out_the_rest(UINT64_MAX);
            }
        }
        if (resources_.numa) {
            arrange_within_domains();
        }
        // Most programs use their first visible GPU.
        for (std::size_t rank = 0; rank < demand_.ranks; ++rank) {
            std::ranges::sort(shares_[rank], {}, [&](std::size_t gpu) { return std::pair(distance(rank, gpu), gpu); });
        }
        return std::move(shares_);
    }

private:
    /// The distance between the domains, and then whether the GPU was only adopted by its domain.
    using Remoteness = std::pair<std::uint64_t, bool>;

    [[nodiscard]] Indexes gpus_of(std::size_t rank, Indexes Domain::*which) const {
        Indexes gpus;
        for (const std::size_t domain : domains_[rank]) {
            const Indexes& more = resources_.domains[domain].*which;
            gpus.insert(gpus.end(), more.begin(), more.end());
        }
        return sorted_once(std::move(gpus));
    }

    [[nodiscard]] Remoteness distance(std::size_t rank, std::size_t gpu) const {
        std::uint64_t nearest = UINT64_MAX;
        for (const std::size_t domain : domains_[rank]) {
            for (const std::size_t home : resources_.gpus[gpu].domains) {
                nearest = std::min(nearest, resources_.distance(domain, home));
            }
        }
        return {nearest, resources_.gpus[gpu].adopted};
    }

    void give(std::size_t rank, std::size_t gpu) {
        shares_[rank].push_back(gpu);
        ++users_[gpu];
    }

    /// Takes the least used of `choice`, and among those the nearest, until the rank has enough.
    void pick(std::size_t rank, Indexes choice) {
        while (shares_[rank].size() < demand_.gpus_each.value_or(1)) {
            std::erase_if(choice, [&](std::size_t gpu) {
                return (exclusive_ && users_[gpu] > 0) || std::ranges::count(shares_[rank], gpu) > 0;
            });
            if (choice.empty()) {
                return;
            }
            const Indexes least_used = cheapest(choice, [&](std::size_t gpu) { return users_[gpu]; });
            // A GPU that few domains can reach is taken before one that others could use as well.
            give(rank, std::ranges::min(least_used, {}, [&](std::size_t gpu) {
                     return std::pair(distance(rank, gpu), resources_.gpus[gpu].domains.size());
                 }));
        }
    }

    /// Gives each unused GPU to the nearest rank, unless that is farther than `reach`.
    void hand_out_the_rest(std::uint64_t reach) {
        for (std::size_t gpu = 0; gpu < users_.size(); ++gpu) {
            if (users_[gpu] == 0) {
                const auto cost = [&](std::size_t rank) {
                    return std::pair(distance(rank, gpu), shares_[rank].size());
                };
                const std::size_t rank = cheapest(first_indexes(demand_.ranks), cost).front();
                if (distance(rank, gpu).first <= reach) {
                    give(rank, gpu);
                }
            }
        }
    }

    /// A rank's claim to one of several GPUs that are equally near.
    struct Slot {
        std::size_t rank = 0;
        std::size_t* gpu = nullptr;
    };

    /// Deals the GPUs again among the ranks that lie in the same domains, without changing how many each has.
    void arrange_within_domains() {
        std::map<std::pair<Indexes, Remoteness>, std::vector<Slot>> groups;
        for (std::size_t rank = 0; rank < demand_.ranks; ++rank) {
            for (std::size_t& gpu : shares_[rank]) {
                if (users_[gpu] == 1 || demand_.gpus_each.value_or(1) == 1) {
                    groups[{domains_[rank], distance(rank, gpu)}].push_back({.rank = rank, .gpu = &gpu});
                }
            }
        }
        for (const auto& group : groups) {
            deal_again(group.second);
        }
    }

    /// Firmware may tie a GPU to one L3, whose ranks then come first. The rest go in blocks, since GPUs with
    /// neighbouring addresses tend to share a switch or to be parts of one chip.
    void deal_again(const std::vector<Slot>& slots) {
        std::map<std::size_t, std::size_t> stock;
        for (const Slot& slot : slots) {
            ++stock[*slot.gpu];
        }
        const auto hand = [&](const Slot& slot, auto entry) {
            *slot.gpu = entry->first;
            if (--entry->second == 0) {
                stock.erase(entry);
            }
        };
        std::vector<Slot> waiting;
        for (const Slot& slot : slots) {
            const CpuSet& cpus = resources_.cores[cores_[slot.rank].front()].cpus;
            const auto beside = std::ranges::find_if(stock, [&](const auto& entry) {
                return near_cpus(resources_.gpus[entry.first].object).intersects(cpus);
            });
            if (beside == stock.end()) {
                waiting.push_back(slot);
            } else {
                hand(slot, beside);
            }
        }
        for (const Slot& slot : waiting) {
            hand(slot, stock.begin());
        }
    }

    const Resources& resources_;
    const Demand& demand_;
    const std::vector<Indexes>& cores_;
    std::vector<Indexes> domains_;
    /// A number of GPUs was asked for, and there are enough that none need be shared.
    bool exclusive_;
    std::vector<Indexes> shares_;
    Indexes users_;
};

}  // namespace

std::vector<Indexes> share_gpus(const Resources& resources, const Demand& demand,
                                const std::vector<Indexes>& cores_of_ranks) {
    return GpuSharing(resources, demand, cores_of_ranks).run();
}

}  // namespace topofile::locality
