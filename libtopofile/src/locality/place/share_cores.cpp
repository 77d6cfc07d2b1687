#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <map>
#include <numeric>

#include "base/lists.hpp"
#include "locality/place/share.hpp"
#include "locality/refuse.hpp"

namespace topofile::locality {
namespace {

using Shares = std::vector<Indexes>;
using Items = std::span<const std::size_t>;

/// The boundaries that a share should not cross, the widest first.
constexpr std::array boundaries{CpuLevel::package, CpuLevel::l3};

/// How many of `parts` each run gets, if each part needs `least` items. Empty if they do not fit.
Indexes apportion(const std::vector<Items>& runs, std::size_t parts, std::size_t least) {
    Indexes counts(runs.size());
    const Indexes all = first_indexes(runs.size());
    for (std::size_t part = 0; part < parts; ++part) {
        const std::size_t run = std::ranges::max(all, {}, [&](std::size_t one) {
            const bool fits = (counts[one] + 1) * least <= runs[one].size();
            return std::tuple(fits, counts[one] == 0,
                              static_cast<double>(runs[one].size()) / static_cast<double>(counts[one] + 1));
        });
        if (++counts[run] * least > runs[run].size()) {
            return {};
        }
    }
    return counts;
}

class CoreSharing {
public:
    CoreSharing(const Resources& resources, const Demand& demand)
        : resources_(resources),
          demand_(demand),
          least_(demand.cores_each.value_or(1)),
          crowded_(demand.ranks * least_ > resources.cores.size()) {}

    [[nodiscard]] Shares run() const {
        if (demand_.map_by) {
            return *demand_.map_by >= CpuLevel::core ? in_a_row() : in_turn(*demand_.map_by);
        }
        Shares shares = whole_domains();
        return shares.empty() ? within_domains() : shares;
    }

private:
    /// Cuts a row of cores into shares that cross as few `levels` as they can.
    void divide(Items cores, std::size_t parts, std::size_t least, std::span<const CpuLevel> levels,
                Shares& out) const {
        std::vector<Items> runs;
        for (std::size_t start = 0, end = 1; !levels.empty() && end <= cores.size(); ++end) {
            const auto holder = [&](std::size_t at) { return resources_.cores[cores[at]].holder(levels.front()); };
            if (end == cores.size() || holder(end) != holder(start)) {
                runs.push_back(cores.subspan(start, end - start));
                start = end;
            }
        }
        // With fewer ranks than runs, shares of equal size must span them, unless the ranks ask for less.
        const bool may_fit = !runs.empty() && (parts >= runs.size() || demand_.cores_each);
        const Indexes counts = may_fit ? apportion(runs, parts, least) : Indexes{};
        for (std::size_t run = 0; run < counts.size(); ++run) {
            divide(runs[run], counts[run], least, levels.subspan(1), out);
        }
        const auto edge = [&](std::size_t part) { return (part * cores.size() + parts - 1) / parts; };
        for (std::size_t part = 0; counts.empty() && part < parts; ++part) {
            const Items share = cores.subspan(edge(part), edge(part + 1) - edge(part));
            out.emplace_back(share.begin(), share.end());
        }
    }

    /// Gives `parts` ranks their cores from one group.
    void share_out(Items cores, std::size_t parts, Shares& out) const {
        const std::size_t first = out.size();
        if (parts * least_ <= cores.size()) {
            divide(cores, parts, least_, boundaries, out);
        } else {
            const std::size_t size = std::min(least_, cores.size());
            for (std::size_t part = 0; part < parts; ++part) {
                const Items share = cores.subspan(part * (cores.size() / size) / parts * size, size);
                out.emplace_back(share.begin(), share.end());
            }
        }
        for (std::size_t rank = first; demand_.cores_each && rank < out.size(); ++rank) {
            out[rank].resize(std::min(out[rank].size(), std::max(least_, demand_.most_cores)));
        }
    }

    [[nodiscard]] std::size_t room_in(const Indexes& cores) const {
        return crowded_ ? demand_.ranks : cores.size() / least_;
    }

    [[nodiscard]] Shares within_domains() const {
        const Indexes room = mapped(resources_.domains, [&](const Domain& domain) { return room_in(domain.cores); });
        Shares shares;
        if (std::reduce(room.begin(), room.end()) < demand_.ranks) {
            // The cores suffice only if some ranks span NUMA nodes.
            share_out(first_indexes(resources_.cores.size()), demand_.ranks, shares);
            return shares;
        }
        const Indexes seated = seat_ranks(resources_, demand_, room);
        for (std::size_t domain = 0; domain < seated.size(); ++domain) {
            share_out(resources_.domains[domain].cores, seated[domain], shares);
        }
        return shares;
    }

    /// Deals several whole domains to each rank, where there are fewer ranks than domains with GPUs. Empty otherwise.
    [[nodiscard]] Shares whole_domains() const {
        Indexes leaders;
        Indexes followers;
        for (std::size_t index = 0; index < resources_.domains.size(); ++index) {
            const Domain& domain = resources_.domains[index];
            if (resources_.gpus.empty() || !domain.own_gpus.empty()) {
                leaders.push_back(domain.cores.front());
            } else {
                followers.push_back(index);
            }
        }
        Shares blocks;
        if ((demand_.ranks >= leaders.size() && demand_.ranks > 1) || crowded_) {
            return blocks;
        }
        divide(leaders, demand_.ranks, 1, std::span(boundaries).first(1), blocks);
        Shares shares = mapped(blocks, [&](const Indexes& block) { return cores_of_block(block); });
        for (const std::size_t domain : demand_.gpus_each ? Indexes{} : followers) {
            const std::size_t rank =
                cheapest(first_indexes(shares.size()), [&](std::size_t one) {
                    std::uint64_t nearest = UINT64_MAX;
                    for (const std::size_t leader : blocks[one]) {
                        nearest = std::min(nearest, resources_.distance(domain, resources_.cores[leader].domain));
                    }
                    return std::pair(nearest, shares[one].size());
                }).front();
            const Indexes& cores = resources_.domains[domain].cores;
            shares[rank].insert(shares[rank].end(), cores.begin(), cores.end());
        }
        return demand_.cores_each ? trimmed(shares) : shares;
    }

    /// The cores of the domains that start with these cores, as far as they are needed for the rank's GPUs.
    [[nodiscard]] Indexes cores_of_block(const Indexes& leaders) const {
        Indexes cores;
        std::size_t gpus = 0;
        for (const std::size_t leader : leaders) {
            const Domain& domain = resources_.domains[resources_.cores[leader].domain];
            if (demand_.gpus_each > 0U && gpus >= *demand_.gpus_each && cores.size() >= least_) {
                break;
            }
            cores.insert(cores.end(), domain.cores.begin(), domain.cores.end());
            gpus += domain.own_gpus.size();
        }
        return cores;
    }

    /// Cuts each share down to the cores asked for, from one domain if any is large enough. Empty if one falls short.
    [[nodiscard]] Shares trimmed(const Shares& shares) const {
        Shares result;
        for (const Indexes& share : shares) {
            if (share.size() < least_) {
                return {};
            }
            const auto cores_beside = [&](std::size_t core) -> const Indexes& {
                return resources_.domains[resources_.cores[core].domain].cores;
            };
            const auto roomy =
                std::ranges::find_if(share, [&](std::size_t core) { return cores_beside(core).size() >= least_; });
            share_out(roomy == share.end() ? share : cores_beside(*roomy), 1, result);
        }
        return result;
    }

    /// Rank after rank takes the next cores or, to oversubscribe by thread, the next hardware threads.
    [[nodiscard]] Shares in_a_row() const {
        const bool by_thread = demand_.map_by == CpuLevel::thread && demand_.oversubscribe && least_ == 1;
        Indexes row;
        for (std::size_t core = 0; core < resources_.cores.size(); ++core) {
            row.insert(row.end(), by_thread ? resources_.cores[core].cpus.size() : 1, core);
        }
        Shares shares(demand_.ranks);
        const std::size_t size = std::min(least_, row.size());
        for (std::size_t slot = 0; slot < demand_.ranks * size; ++slot) {
            shares[slot / size].push_back(row[slot % row.size()]);
        }
        return shares;
    }

    [[nodiscard]] Shares groups_of(CpuLevel level) const {
        constexpr std::array names{"NUMA nodes", "packages", "L3 caches"};
        const char* const name = names.at(static_cast<std::size_t>(level));
        Shares groups;
        std::map<std::optional<std::uint32_t>, std::size_t> places;
        for (std::size_t core = 0; core < resources_.cores.size(); ++core) {
            const auto holder = resources_.cores[core].holder(level);
            const auto place =
                places.try_emplace(holder ? std::optional(holder->index()) : std::nullopt, places.size());
            groups.resize(places.size());
            groups[place.first->second].push_back(core);
        }
        if (!places.rbegin()->first) {
            refuse(fmt::format("ranks cannot be mapped by {}: the file records none", name));
        }
        std::size_t room = 0;
        for (const Indexes& group : groups) {
            room += room_in(group);
        }
        if (room < demand_.ranks && !demand_.oversubscribe) {
            refuse(fmt::format("the {} have room for {} ranks of {} cores, not {}; map by a wider level", name, room,
                               least_, demand_.ranks));
        }
        return groups;
    }

    /// Rank after rank goes to the next object of a level. Full ones are passed over until all are full.
    [[nodiscard]] Shares in_turn(CpuLevel level) const {
        const Shares groups = groups_of(level);
        Shares ranks_of_groups(groups.size());
        std::size_t passed_over = 0;
        for (std::size_t rank = 0, group = 0; rank < demand_.ranks; group = (group + 1) % groups.size()) {
            if (passed_over == groups.size() || ranks_of_groups[group].size() < room_in(groups[group])) {
                ranks_of_groups[group].push_back(rank++);
                passed_over = passed_over == groups.size() ? passed_over : 0;
            } else {
                ++passed_over;
            }
        }
        Shares shares(demand_.ranks);
        for (std::size_t group = 0; group < groups.size(); ++group) {
            Shares parts;
            share_out(groups[group], ranks_of_groups[group].size(), parts);
            for (std::size_t part = 0; part < parts.size(); ++part) {
                shares[ranks_of_groups[group][part]] = std::move(parts[part]);
            }
        }
        return shares;
    }

    const Resources& resources_;
    const Demand& demand_;
    std::size_t least_;
    /// There are too few cores for each rank to have its own.
    bool crowded_;
};

}  // namespace

std::vector<Indexes> share_cores(const Resources& resources, const Demand& demand) {
    return CoreSharing(resources, demand).run();
}

std::vector<Indexes> pack_cores(const Resources& resources, std::size_t ranks, std::size_t threads) {
    Shares shares(ranks);
    std::size_t core = 0;
    for (Indexes& share : shares) {
        for (std::size_t held = 0; held < threads; ++core) {
            if (core == resources.cores.size()) {
                return {};
            }
            share.push_back(core);
            held += resources.cores[core].cpus.size();
        }
    }
    return shares;
}

}  // namespace topofile::locality
