#include <gmock/gmock.h>

#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(ShowCommand, TheSummaryHasTheKeysOfTheContract) {
    EXPECT_EQ(shell("topofile show $FIXTURES/gpu-node.xml --summary --json | "
                    "jq -c '[.packages, .numa_nodes, .cores, .threads, .gpus, .nics, .memory_bytes > 1e12]'")
                  .out,
              "[2,4,192,384,8,8,true]\n");
}

TEST(ShowCommand, TheCxlViewHasTheKeysOfTheContract) {
    EXPECT_EQ(shell("topofile show $FIXTURES/guests/cxl-ram-1way.tar.xz --cxl --json | jq -c '"
                    "(.memdevs[] | [.name, .pci, .ram_bytes, .pmem_bytes]), "
                    "(.regions[] | [.name, .mode, .size_bytes, .ways, .numa_node, .targets])'")
                  .out,
              R"(["mem0","0000:0d:00.0",1073741824,0])"
              "\n"
              R"(["region0","ram",1073741824,1,1,[{"position":0,"memdev":"mem0","pci":"0000:0d:00.0"}]])"
              "\n");
}

TEST(ShowCommand, NoFoldListsTheLastCore) {
    EXPECT_THAT(shell("topofile show $FIXTURES/gpu-node.xml --no-fold").out, HasSubstr("core:191  2 threads"));
}

TEST(ShowCommand, OnlyATerminalGetsColourAndNoColorTurnsItOff) {
    const std::string show = "topofile show $FIXTURES/gpu-node.xml";
    const std::string on_terminal = "python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' " + show;
    EXPECT_THAT(shell(show).out, Not(HasSubstr("\033")));
    EXPECT_THAT(shell("NO_COLOR= " + on_terminal).out, HasSubstr("\033["));
    EXPECT_THAT(shell("NO_COLOR=1 " + on_terminal).out, testing::AllOf(HasSubstr("gpu:7"), Not(HasSubstr("\033"))));
}

TEST(ShowCommand, FitsTheTerminalUnlessAWidthIsGiven) {
    const auto widest = [](const std::string& options) {
        return std::stoi(shell("COLUMNS=50 topofile show $FIXTURES/gpu-node.xml --ascii " + options + " | wc -L").out);
    };
    EXPECT_LE(widest(""), 50);
    EXPECT_THAT(widest("--width 70"), testing::AllOf(testing::Gt(50), testing::Le(70)));
    EXPECT_GT(widest("--width 0"), 70);
}

TEST(ShowCommand, TwoViewsAtOnceAreRefused) {
    const Outcome outcome = shell("topofile show $FIXTURES/gpu-node.xml --summary --cxl");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("not both"));
}

}  // namespace
}  // namespace topofile::test
