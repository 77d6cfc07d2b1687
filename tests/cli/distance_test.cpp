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

}  // namespace
}  // namespace topofile::test
