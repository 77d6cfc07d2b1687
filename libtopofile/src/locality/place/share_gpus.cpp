#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "base/lists.hpp"
#include "locality/place/share.hpp"
#include "model/affinity.hpp"

namespace topofile::locality {
namespace {

/// Ranks or GPUs that lie in the same domains. They differ only in their load, so a choice looks at one of each crowd.
struct Crowd {
    Indexes domains;
    bool adopted = false;
    /// The load and the number of each: the GPUs that a rank has, or the ranks that use a GPU.
    std::set<std::pair<std::size_t, std::size_t>> by_load;
};

class Crowds {
public:
    void add(const Indexes& domains, bool adopted) {
        const auto [entry, is_new] = known_.try_emplace({domains, adopted}, all.size());
        if (is_new) {
            all.push_back({.domains = domains, .adopted = adopted});
        }
        all[entry->second].by_load.emplace(0, crowd_of.size());
        crowd_of.push_back(entry->second);
        load.push_back(0);
    }
    void burden(std::size_t member) {
        auto& by_load = all[crowd_of[member]].by_load;
        by_load.erase({load[member], member});
        by_load.emplace(++load[member], member);
    }

    std::vector<Crowd> all;
    // Both by member.
    Indexes crowd_of;
    Indexes load;

private:
    std::map<std::pair<Indexes, bool>, std::size_t> known_;
};

class GpuSharing {
public:
    GpuSharing(const Resources& resources, const Demand& demand, const std::vector<Indexes>& cores_of_ranks)
        : resources_(resources),
          demand_(demand),
          cores_(cores_of_ranks),
          exclusive_(demand.gpus_each && demand.ranks * *demand.gpus_each <= resources.gpus.size()),
          shares_(demand.ranks) {
        for (const Indexes& cores : cores_) {
            ranks_.add(resources.domains_holding(cores), false);
        }
        for (const Gpu& gpu : resources.gpus) {
            gpus_.add(gpu.domains, gpu.adopted);
        }
    }

    std::vector<Indexes> run() && {
        // Both by crowd of ranks.
        std::vector<Indexes> choices;
        std::vector<std::pair<bool, std::size_t>> turns;
        for (const Crowd& crowd : ranks_.all) {
            const Indexes own = gpus_of(crowd, &Domain::own_gpus);
            const Indexes gpus = own.empty() ? gpus_of(crowd, &Domain::near_gpus) : own;
            choices.push_back(sorted_once(mapped(gpus, [&](std::size_t gpu) { return gpus_.crowd_of[gpu]; })));
            turns.emplace_back(own.empty(), gpus.size());
        }
        // Those with the least choice pick first, and the guests from nodes without GPUs even out what is left.
        Indexes order = first_indexes(demand_.ranks);
        std::ranges::stable_sort(order, {}, [&](std::size_t rank) { return turns[ranks_.crowd_of[rank]]; });
        for (const std::size_t rank : order) {
            pick(rank, choices[ranks_.crowd_of[rank]]);
        }
        const Indexes everywhere = first_indexes(gpus_.all.size());
        for (const std::size_t rank : demand_.gpus_each ? order : Indexes{}) {
            pick(rank, everywhere);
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

    [[nodiscard]] Indexes gpus_of(const Crowd& ranks, Indexes Domain::*which) const {
        Indexes gpus;
        for (const std::size_t domain : ranks.domains) {
            const Indexes& more = resources_.domains[domain].*which;
            gpus.insert(gpus.end(), more.begin(), more.end());
        }
        return sorted_once(std::move(gpus));
    }

    [[nodiscard]] Remoteness between_crowds(std::size_t ranks, std::size_t gpus) const {
        const Indexes& domains = ranks_.all[ranks].domains;
        const Indexes& homes = gpus_.all[gpus].domains;
        if (std::ranges::any_of(homes, [&](std::size_t home) { return std::ranges::binary_search(domains, home); })) {
            return {0, gpus_.all[gpus].adopted};
        }
        std::uint64_t nearest = UINT64_MAX;
        for (const std::size_t domain : domains) {
            for (const std::size_t home : homes) {
                nearest = std::min(nearest, resources_.distance(domain, home));
            }
        }
        return {nearest, gpus_.all[gpus].adopted};
    }

    [[nodiscard]] Remoteness distance(std::size_t rank, std::size_t gpu) const {
        return between_crowds(ranks_.crowd_of[rank], gpus_.crowd_of[gpu]);
    }

    void give(std::size_t rank, std::size_t gpu) {
        shares_[rank].push_back(gpu);
        ranks_.burden(rank);
        gpus_.burden(gpu);
    }

    /// Takes the least used GPU of these crowds, and among those the nearest, until the rank has enough.
    void pick(std::size_t rank, const Indexes& crowds) {
        std::set<std::size_t> held(shares_[rank].begin(), shares_[rank].end());
        while (held.size() < demand_.gpus_each.value_or(1)) {
            // A GPU that few domains can reach is taken before one that others could use as well.
            std::optional<std::tuple<std::size_t, Remoteness, std::size_t, std::size_t>> best;
            for (const std::size_t crowd : crowds) {
                const auto& by_load = gpus_.all[crowd].by_load;
                const auto free = std::ranges::find_if(by_load, [&](auto one) { return !held.contains(one.second); });
                if (free != by_load.end() && (!exclusive_ || free->first == 0)) {
                    const auto [users, gpu] = *free;
                    const std::tuple cost(users, distance(rank, gpu), gpus_.all[crowd].domains.size(), gpu);
                    best = std::min(best.value_or(cost), cost);
                }
            }
            if (!best) {
                return;
            }
            give(rank, *held.insert(std::get<3>(*best)).first);
        }
    }

    /// Gives each unused GPU to the nearest rank, unless that is farther than `reach`.
    void hand_out_the_rest(std::uint64_t reach) {
        // For each crowd of GPUs, the nearest crowds of ranks.
        std::vector<Indexes> nearest(gpus_.all.size());
        for (std::size_t gpu = 0; gpu < gpus_.load.size(); ++gpu) {
            if (gpus_.load[gpu] > 0) {
                continue;
            }
            Indexes& crowds = nearest[gpus_.crowd_of[gpu]];
            if (crowds.empty()) {
                crowds = cheapest(first_indexes(ranks_.all.size()),
                                  [&](std::size_t crowd) { return between_crowds(crowd, gpus_.crowd_of[gpu]); });
            }
            const auto lightest = [&](std::size_t crowd) { return *ranks_.all[crowd].by_load.begin(); };
            const std::size_t rank = lightest(std::ranges::min(crowds, {}, lightest)).second;
            if (distance(rank, gpu).first <= reach) {
                give(rank, gpu);
            }
        }
    }

    /// GPUs that are near the same CPUs, each as often as it is to be given out.
    using Stock = std::multiset<std::size_t>;

    /// A rank's claim to one of several GPUs that are equally near.
    struct Slot {
        std::size_t rank = 0;
        std::size_t* gpu = nullptr;
    };

    /// Deals the GPUs again among the ranks that lie in the same domains, without changing how many each has.
    void arrange_within_domains() {
        std::map<std::pair<std::size_t, Remoteness>, std::vector<Slot>> groups;
        for (std::size_t rank = 0; rank < demand_.ranks; ++rank) {
            for (std::size_t& gpu : shares_[rank]) {
                if (gpus_.load[gpu] == 1 || demand_.gpus_each.value_or(1) == 1) {
                    groups[{ranks_.crowd_of[rank], distance(rank, gpu)}].push_back({.rank = rank, .gpu = &gpu});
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
        std::map<std::string, Stock> stock_by_cpus;
        for (const Slot& slot : slots) {
            stock_by_cpus[cpus_near(*slot.gpu).to_string()].insert(*slot.gpu);
        }
        std::vector<Slot> waiting;
        std::optional<std::size_t> rank;
        std::vector<Stock*> beside;
        for (const Slot& slot : slots) {
            if (std::exchange(rank, slot.rank) != slot.rank) {
                beside = stocks_beside(slot.rank, stock_by_cpus);
            }
            std::erase_if(beside, [](const Stock* stock) { return stock->empty(); });
            if (beside.empty()) {
                waiting.push_back(slot);
            } else {
                Stock& first = *std::ranges::min(beside, {}, [](const Stock* stock) { return *stock->begin(); });
                *slot.gpu = first.extract(first.begin()).value();
            }
        }
        Stock rest;
        for (auto& [cpus, stock] : stock_by_cpus) {
            rest.merge(stock);
        }
        for (const Slot& slot : waiting) {
            *slot.gpu = rest.extract(rest.begin()).value();
        }
    }

    [[nodiscard]] std::vector<Stock*> stocks_beside(std::size_t rank, std::map<std::string, Stock>& stocks) const {
        std::vector<Stock*> beside;
        for (auto& [cpus, stock] : stocks) {
            if (!stock.empty() && cpus_near(*stock.begin()).intersects(resources_.cores[cores_[rank].front()].cpus)) {
                beside.push_back(&stock);
            }
        }
        return beside;
    }

    [[nodiscard]] const CpuSet& cpus_near(std::size_t gpu) const { return near_cpus(resources_.gpus[gpu].object); }

    const Resources& resources_;
    const Demand& demand_;
    const std::vector<Indexes>& cores_;
    /// A number of GPUs was asked for, and there are enough that none need be shared.
    bool exclusive_;
    std::vector<Indexes> shares_;
    Crowds ranks_;
    Crowds gpus_;
};

}  // namespace

std::vector<Indexes> share_gpus(const Resources& resources, const Demand& demand,
                                const std::vector<Indexes>& cores_of_ranks) {
    return GpuSharing(resources, demand, cores_of_ranks).run();
}

}  // namespace topofile::locality
