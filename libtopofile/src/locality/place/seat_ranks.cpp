#include <map>

#include "locality/place/share.hpp"

namespace topofile::locality {
namespace {

/// The GPUs that are local to the same domains. Without GPUs, each domain is an empty pool.
struct Pool {
    Indexes own;
    /// Domains without GPUs to which these are the nearest.
    Indexes guests;
    std::size_t gpus = 0;
    std::size_t ranks = 0;
};

std::vector<Pool> pools_of(const Resources& resources) {
    std::map<Indexes, Pool> by_domains;
    for (const Gpu& gpu : resources.gpus) {
        ++by_domains[gpu.domains].gpus;
    }
    for (std::size_t index = 0; index < resources.domains.size(); ++index) {
        const Domain& domain = resources.domains[index];
        if (resources.gpus.empty()) {
            by_domains.try_emplace({index});
        }
        for (const std::size_t gpu : domain.own_gpus.empty() ? domain.near_gpus : Indexes{}) {
            Indexes& guests = by_domains[resources.gpus[gpu].domains].guests;
            if (guests.empty() || guests.back() != index) {
                guests.push_back(index);
            }
        }
    }
    std::vector<Pool> pools;
    for (auto& [domains, pool] : by_domains) {
        pool.own = domains;
        pools.push_back(std::move(pool));
    }
    return pools;
}

/// The pool for which this is lowest gets the next rank.
double turn_of(const Pool& pool, const Demand& demand) {
    if (pool.gpus == 0) {
        return pool.ranks == 0 ? 0 : 1;
    }
    const std::size_t rounds = ((pool.ranks + 1) * demand.gpus_each.value_or(1) - 1) / pool.gpus;
    const bool hoarding = rounds == 0 && !demand.gpus_each;
    return hoarding ? static_cast<double>(pool.ranks) / static_cast<double>(pool.gpus) : static_cast<double>(rounds);
}

class Seating {
public:
    Seating(const Resources& resources, const Demand& demand, const Indexes& room)
        : resources_(resources), demand_(demand), room_(room), pools_(pools_of(resources)), seated_(room.size()) {}

    Indexes run() && {
        for (std::size_t rank = 0; rank < demand_.ranks; ++rank) {
            seat_one();
        }
        return std::move(seated_);
    }

private:
    /// The cores that each rank of the domain has once it takes another.
    [[nodiscard]] double elbow_room(std::size_t domain) const {
        return static_cast<double>(resources_.domains[domain].cores.size()) / static_cast<double>(seated_[domain] + 1);
    }

    [[nodiscard]] std::optional<std::size_t> roomiest(const Indexes& domains, std::optional<std::size_t> best) const {
        for (const std::size_t domain : domains) {
            if (seated_[domain] < room_[domain] && (!best || elbow_room(domain) > elbow_room(*best))) {
                best = domain;
            }
        }
        return best;
    }

    /// A GPU's first rank sits beside it. Later ones also fill the nodes that have no GPUs, which would else be idle.
    [[nodiscard]] std::optional<std::size_t> seat_in(const Pool& pool) const {
        const auto own = roomiest(pool.own, std::nullopt);
        return own && turn_of(pool, demand_) < 1 ? own : roomiest(pool.guests, own);
    }

    void seat_one() {
        Pool* chosen = nullptr;
        std::size_t seat = 0;
        std::pair<double, double> lowest;
        for (Pool& pool : pools_) {
            if (const auto domain = seat_in(pool)) {
                const std::pair cost(turn_of(pool, demand_), -elbow_room(*domain));
                if (!chosen || cost < lowest) {
                    chosen = &pool;
                    seat = *domain;
                    lowest = cost;
                }
            }
        }
        if (chosen) {
            ++chosen->ranks;
            ++seated_[seat];
        }
    }

    const Resources& resources_;
    const Demand& demand_;
    const Indexes& room_;
    std::vector<Pool> pools_;
    Indexes seated_;
};

}  // namespace

Indexes seat_ranks(const Resources& resources, const Demand& demand, const Indexes& room) {
    return Seating(resources, demand, room).run();
}

}  // namespace topofile::locality
