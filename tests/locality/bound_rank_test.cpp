#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/distance.hpp>
#include <topofile/io.hpp>

#include "locality/machines.hpp"
#include "model/devices.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::HasSubstr;

/// What that many ranks get, if all are bound to these CPUs.
std::string in_turn(const Topology& machine, std::string_view cpus, Neighbor sort, std::uint32_t ranks) {
    std::vector<std::string> chosen;
    for (std::uint32_t turn = 0; turn < ranks; ++turn) {
        const std::optional<Object> device = nearest_to_cpus(machine, *CpuSet::parse(cpus), sort, turn);
        chosen.push_back(device ? *role_selector(*device) : "none");
    }
    return fmt::to_string(fmt::join(chosen, " "));
}

Topology with_second_gpu(std::string_view attributes) {
    return shaped({{.gpus = 1}}, host_bridge(9, 0, gpu("0009:00:00.0", "", attributes)));
}

TEST(BoundRank, AnIdleOrNarrowGpuKeepsItsTurn) {
    for (const char* const link : {R"(link_speed="2.5" link_width="16")", R"(link_speed="16" link_width="8")"}) {
        EXPECT_EQ(in_turn(with_second_gpu(link), "0-7", Neighbor::gpu, 4), "gpu:0 gpu:1 gpu:0 gpu:1") << link;
    }
}

TEST(BoundRank, ADeadGpuHasNoTurn) {
    EXPECT_EQ(in_turn(with_second_gpu(R"(unreachable="true")"), "0-7", Neighbor::gpu, 2), "gpu:0 gpu:0");
    EXPECT_EQ(in_turn(shaped({{}}), "0-7", Neighbor::gpu, 1), "none");
}

TEST(BoundRank, UnboundRanksUseEveryGpuOfUnevenNodesBeforeTheyShareOne) {
    const Topology machine = shaped({{.package = 0, .gpus = 1}, {.package = 1, .gpus = 3}});
    EXPECT_EQ(in_turn(machine, "0-15", Neighbor::gpu, 5), "gpu:0 gpu:1 gpu:2 gpu:3 gpu:0");
}

TEST(BoundRank, AGpusOwnCpusCountWithinItsNode) {
    const Topology machine = shaped({{.cores = 8}}, host_bridge(1, 0,
                                                                gpu("0001:00:00.0", "", R"(local_cpus="0-7")") +
                                                                    gpu("0001:01:00.0", "", R"(local_cpus="8-15")")));
    EXPECT_EQ(in_turn(machine, "8-9", Neighbor::gpu, 2), "gpu:1 gpu:1");
    EXPECT_EQ(in_turn(machine, "7-8", Neighbor::gpu, 2), "gpu:0 gpu:1");
}

TEST(BoundRank, ANodeWithoutGpusTakesThoseOfItsPackage) {
    const Topology machine = shaped({{.package = 0, .gpus = 1}, {.package = 1, .gpus = 2}, {.package = 1}});
    EXPECT_EQ(in_turn(machine, "16-23", Neighbor::gpu, 3), "gpu:1 gpu:2 gpu:1");
}

TEST(BoundRank, OnlyEquallyGoodNicsTakeTurns) {
    const Topology machine =
        shaped({{}}, host_bridge(1, 0,
                                 nic("0001:00:00.0", rdma("mlx5_0")) + nic("0001:01:00.0", rdma("mlx5_1", "down")) +
                                     nic("0001:02:00.0", rdma("mlx5_2"))));
    EXPECT_EQ(in_turn(machine, "0-7", Neighbor::nic, 3), "nic:0 nic:2 nic:0");
}

TEST(BoundRank, AnInputWithoutCpusAnswersFromTheGpusOwnListsOrSaysWhyNot) {
    Diagnostics warnings;
    const Topology machine = parse(R"(<system version="1">
        <cpu numaid="0" affinity="000000ff"><pci busid="0000:10:00.0" class="0x030200" vendor="0x10de"/></cpu>
        <cpu numaid="1" affinity="0000ff00"><pci busid="0000:90:00.0" class="0x030200" vendor="0x10de"/></cpu>
        </system>)",
                                   "nccl.xml", warnings);
    EXPECT_EQ(in_turn(machine, "8-11", Neighbor::gpu, 1), "gpu:1");
    const Topology bare = parse("10:00.0 3D controller: NVIDIA Corporation Device 2330\n", "lspci.txt", warnings);
    EXPECT_THAT(error_of([&] { in_turn(bare, "8-11", Neighbor::gpu, 1); }), HasSubstr("the input lists no CPUs"));
}

}  // namespace
}  // namespace topofile::test
