#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::HasSubstr;

std::string distance_key(const std::filesystem::path& input, std::string_view arguments, std::string_view key) {
    return shell(fmt::format("topofile distance '{}' {} --json | jq -j '{}'", input.string(), arguments, key)).out;
}

TEST(DistanceCommand, ClassesOnTheGpuNode) {
    EXPECT_EQ(distance_key(made_node(), "gpu:2 mlx5_2", ".path"), "PIX");
    EXPECT_EQ(distance_key(made_node(), "gpu:2 mlx5_3", ".path"), "NODE");
    EXPECT_EQ(distance_key(made_node(), "gpu:2 mlx5_6", ".path"), "SYS");
}

TEST(DistanceCommand, AHalvedLinkHalvesTheBandwidth) {
    // 32 GT/s on 16 lanes, with 128 bits of data in 130.
    EXPECT_EQ(distance_key(made_node(), "gpu:2 mlx5_2", ".bandwidth_bytes_per_s"), "63015384615");
    EXPECT_EQ(distance_key(made_node("--fault link-width"), "gpu:2 mlx5_2", ".bandwidth_bytes_per_s"), "31507692308");
}

TEST(DistanceCommand, AGpuWhoseNicIsGoneGetsTheOtherOfItsNode) {
    EXPECT_EQ(distance_key(fixture("gpu-node-faulty.xml"), "gpu:2 --nearest nic", ".nearest[0].object"),
              "pci:0000:44:00.0");
}

TEST(DistanceCommand, SeveralObjectsGetTheirNearestEach) {
    // GPU N and NIC N share a switch.
    const std::string pairs = shell(
                                  "topofile distance $FIXTURES/gpu-node.xml gpu:1-3 --nearest nic --json | "
                                  "jq -r '.nearest[] | .from + \" \" + .object'")
                                  .out;
    EXPECT_EQ(pairs,
              "pci:0000:23:00.0 pci:0000:24:00.0\npci:0000:33:00.0 pci:0000:34:00.0\n"
              "pci:0000:43:00.0 pci:0000:44:00.0\n");
    EXPECT_EQ(distance_key(fixture("gpu-node.xml"), "gpu:2 --nearest nic", ".nearest[0].from"), "null");
}

TEST(DistanceCommand, TiesAreSpreadAlikeForOneObjectAndForSeveralInAnyOrder) {
    const auto node = fixture("gpu-node.xml");
    std::string one_by_one;
    for (const std::string core : {"1", "48", "2", "0", "49"}) {
        one_by_one += distance_key(node, "core:" + core + " --nearest nic", ".nearest[0].object");
    }
    EXPECT_EQ(distance_key(node, "core:1,48,2,0,49 --nearest nic", ".nearest[].object"), one_by_one);
    EXPECT_EQ(distance_key(node, "core:0-1 --nearest nic", ".nearest[].object"), "pci:0000:14:00.0pci:0000:24:00.0");
}

TEST(DistanceCommand, CpusAreToldWhatTheyShare) {
    const std::string line = "topofile distance 'synthetic:package:1 l3:2 core:2 pu:2' cpu:0 ";
    EXPECT_THAT(shell(line + "cpu:1").out, HasSubstr("NODE, inside one core (core:0)"));
    EXPECT_THAT(shell(line + "cpu:2").out, HasSubstr("NODE, through a shared cache (l3:0)"));
    EXPECT_THAT(shell(line + "cpu:4").out, HasSubstr("NODE, across the interconnect"));
}

TEST(DistanceCommand, ExplainListsEachHop) {
    EXPECT_EQ(shell("topofile distance $FIXTURES/gpu-node.xml gpu:2 nic:3 --explain | grep -c -e '->'").out, "5\n");
}

TEST(DistanceCommand, TheMatrixHasARowForEachGpuAndNic) {
    EXPECT_EQ(shell("topofile distance $FIXTURES/gpu-node.xml --csv | wc -l").out, "17\n");
    EXPECT_THAT(shell("topofile distance $FIXTURES/gpu-node.xml numa:0-2 --show latency --csv").out,
                HasSubstr("numa:0,X,120,320,"));
}

TEST(DistanceCommand, AQuestionWithoutAnAnswerIsRefused) {
    for (const std::string arguments :
         {"gpu:0", "gpu:all nic:0", "--nearest nic", "gpu:0 nic:0 --nearest nic", "--explain", "--csv --json"}) {
        const Outcome run = shell("topofile distance $FIXTURES/gpu-node.xml " + arguments);
        EXPECT_EQ(run.status, 2) << arguments;
        EXPECT_EQ(run.out, "");
    }
}

TEST(DistanceCommand, EveryFormatTellsOfLinksThatTheInputDoesNotShow) {
    for (const std::string question : {"gpu:0 gpu:7", "", "gpu:0-1", "gpu:0 --nearest gpu", "gpu:all --nearest gpu"}) {
        for (const std::string format : {"", " --json", " --csv"}) {
            const Outcome run = shell("topofile distance $FIXTURES/gpu-node.xml " + (question + format));
            EXPECT_THAT(format == " --csv" ? run.err : run.out,
                        testing::HasSubstr("have NVLinks that the input does not show"))
                << question << format;
        }
    }
    EXPECT_EQ(shell("topofile distance $FIXTURES/gpu-node.xml gpu:all --nearest nic --csv").err, "");
}

}  // namespace
}  // namespace topofile::test
