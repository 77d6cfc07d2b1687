#include <algorithm>
#include <gmock/gmock.h>
#include <map>
#include <random>
#include <topofile/placement.hpp>

#include "locality/machines.hpp"
#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "support/random_topology.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using Plan = std::vector<Rank>;

class PlacementRules : public testing::TestWithParam<std::uint64_t> {
protected:
    std::uint32_t up_to(std::size_t most) { return static_cast<std::uint32_t>(random_() % most) + 1; }
    bool one_in(std::size_t count) { return up_to(count) == 1; }

    /// Up to six NUMA nodes of unequal size, of which some have no GPUs.
    Topology lopsided_machine(unsigned least_cores) {
        std::vector<NodeShape> nodes(up_to(6));
        unsigned package = 0;
        for (NodeShape& node : nodes) {
            package += one_in(2) ? 1 : 0;
            node = {.package = package, .cores = least_cores + up_to(6) - 1, .gpus = one_in(3) ? 0 : up_to(3)};
        }
        return shaped(nodes);
    }
    Topology any_machine() { return GetParam() % 2 == 0 ? random_topology(GetParam()) : lopsided_machine(1); }

private:
    std::mt19937_64 random_{GetParam()};
};

CpuSet usable_cpus(const Topology& machine) {
    const auto groups = machine.all(Kind::cgroup);
    return groups.empty() ? machine.machine().cpus() : *groups.front().get(attr::allowed_cpus);
}

std::size_t cores_within(const Topology& machine, const CpuSet& cpus) {
    return std::ranges::count_if(machine.all(Kind::core), [&](Object core) { return core.cpus().intersects(cpus); });
}

void expect_cores_of_their_own(const Topology& machine, const Plan& plan, const CpuSet& usable) {
    for (const Rank& rank : plan) {
        EXPECT_FALSE(rank.cpus.empty());
        EXPECT_TRUE(usable.includes(rank.cpus)) << rank.cpus.to_string();
    }
    for (const Object core : machine.all(Kind::core)) {
        EXPECT_LE(std::ranges::count_if(plan, [&](const Rank& rank) { return rank.cpus.intersects(core.cpus()); }), 1)
            << core.selector();
    }
}

/// How many ranks use each of the machine's GPUs.
std::vector<std::size_t> users_of_gpus(const Topology& machine, const Plan& plan) {
    std::vector<std::size_t> users;
    for (const Object gpu : machine.gpus()) {
        users.push_back(std::ranges::count_if(plan, [&](const Rank& rank) {
            return std::ranges::any_of(rank.gpus, [&](Object own) { return enclosing(own, Kind::pci) == gpu; });
        }));
    }
    return users;
}

std::uint64_t distance_to(const Topology& machine, const Rank& rank, Object gpu) {
    std::uint64_t nearest = UINT64_MAX;
    for (const Object node : machine.all(Kind::numa)) {
        if (node.cpus().intersects(rank.cpus)) {
            nearest = std::min(nearest, *numa_distance(node, *home_node(gpu)));
        }
    }
    return nearest;
}

TEST_P(PlacementRules, RanksFitIfTheCoresSufficeAndShareNone) {
    const Topology machine = any_machine();
    const CpuSet usable = usable_cpus(machine);
    const auto cores = static_cast<std::uint32_t>(cores_within(machine, usable));
    for (const std::uint32_t ranks : {1U, up_to(std::min(cores, 8U)), up_to(cores), cores}) {
        const Plan plan = place(machine, {.ranks = ranks});
        ASSERT_EQ(plan.size(), ranks);
        expect_cores_of_their_own(machine, plan, usable);
        EXPECT_THAT(users_of_gpus(machine, plan), testing::Each(testing::Gt(0U))) << ranks;
    }
    EXPECT_THROW(std::ignore = place(machine, {.ranks = cores + 1}), Error);
}

TEST_P(PlacementRules, OptionsKeepRanksApartAndOffReservedCores) {
    const Topology machine = any_machine();
    const Object reserved = machine.all(Kind::core)[up_to(machine.all(Kind::core).size()) - 1];
    const CpuSet usable = usable_cpus(machine) - reserved.cpus();
    const std::size_t cores = cores_within(machine, usable);
    for (int round = 0; round < 4 && cores > 0; ++round) {
        const std::uint32_t threads = up_to(std::min<std::size_t>(cores, 5));
        const PlaceOptions options{.ranks = up_to(cores / threads),
                                   .threads = threads,
                                   .smt = 1,
                                   .map_by = one_in(3) ? std::optional(CpuLevel::core) : std::nullopt,
                                   .reserve = reserved.selector()};
        const Plan plan = place(machine, options);
        ASSERT_EQ(plan.size(), options.ranks);
        expect_cores_of_their_own(machine, plan, usable);
        for (const Rank& rank : plan) {
            EXPECT_EQ(rank.cpus.size(), threads);
            EXPECT_EQ(rank.gpus.empty(), machine.gpus().empty());
        }
    }
}

TEST_P(PlacementRules, NoGpuIsNearerToARankThanItsOwn) {
    const Topology machine = lopsided_machine(1);
    for (int round = 0; round < 4; ++round) {
        for (const Rank& rank : place(machine, {.ranks = up_to(machine.all(Kind::core).size())})) {
            std::uint64_t nearest = UINT64_MAX;
            for (const Object gpu : machine.gpus()) {
                nearest = std::min(nearest, distance_to(machine, rank, gpu));
            }
            for (const Object gpu : rank.gpus) {
                EXPECT_EQ(distance_to(machine, rank, gpu), nearest) << "rank " << rank.rank;
            }
        }
    }
}

TEST_P(PlacementRules, GpusAreSharedEvenlyWhileTheirNodesHaveCores) {
    const Topology machine = lopsided_machine(9);
    for (std::uint32_t ranks = 1; ranks <= 3 * machine.gpus().size(); ranks += up_to(3)) {
        const std::vector<std::size_t> users = users_of_gpus(machine, place(machine, {.ranks = ranks}));
        EXPECT_EQ(std::ranges::min(users), std::max<std::size_t>(ranks / users.size(), 1)) << ranks;
        EXPECT_EQ(std::ranges::max(users), (ranks + users.size() - 1) / users.size()) << ranks;
    }
}

TEST_P(PlacementRules, GpusAreNotSharedIfEachRankAsksForANumber) {
    const Topology machine = lopsided_machine(3);
    for (std::uint32_t each = 1; each <= machine.gpus().size(); each += up_to(3)) {
        const Plan plan = place(machine, {.ranks = up_to(machine.gpus().size() / each), .gpus_per_rank = each});
        EXPECT_THAT(plan, testing::Each(testing::Field(&Rank::gpus, testing::SizeIs(each))));
        EXPECT_THAT(users_of_gpus(machine, plan), testing::Each(testing::Le(1U)));
    }
}

TEST_P(PlacementRules, RanksStayInOneNodeAndInOneL3IfThereAreEnoughOfThem) {
    const Topology machine = lopsided_machine(2);
    const std::size_t nodes = machine.all(Kind::numa).size();
    const auto ranks = static_cast<std::uint32_t>(nodes + up_to(machine.all(Kind::core).size() - nodes));
    std::map<std::uint32_t, Plan> by_node;
    for (const Rank& rank : place(machine, {.ranks = ranks})) {
        ASSERT_EQ(rank.numa_nodes.size(), 1U);
        by_node[rank.numa_nodes.first()].push_back(rank);
    }
    for (const auto& [node, plan] : by_node) {
        const CpuSet& cpus = machine.all(Kind::numa)[node].cpus();
        const std::size_t caches = (cores_within(machine, cpus) + 3) / 4;
        for (const Rank& rank : plan) {
            EXPECT_TRUE(cpus.includes(rank.cpus));
            EXPECT_TRUE(plan.size() < caches || rank.cores.front().parent() == rank.cores.back().parent());
        }
    }
}

TEST_P(PlacementRules, OversubscribingPlacesAnyNumberOfRanks) {
    const Topology machine = any_machine();
    const std::uint32_t ranks = up_to(3 * machine.all(Kind::core).size());
    const PlaceOptions options{
        .ranks = ranks,
        .threads = up_to(9),
        .map_by = one_in(2) ? std::optional(one_in(2) ? CpuLevel::numa : CpuLevel::thread) : std::nullopt,
        .oversubscribe = true};
    const Plan plan = place(machine, options);
    EXPECT_EQ(plan.size(), ranks);
    for (const Rank& rank : plan) {
        EXPECT_FALSE(rank.cpus.empty());
        EXPECT_TRUE(usable_cpus(machine).includes(rank.cpus));
    }
}

INSTANTIATE_TEST_SUITE_P(Seeds, PlacementRules, testing::Range<std::uint64_t>(0, 60));

}  // namespace
}  // namespace topofile::test
