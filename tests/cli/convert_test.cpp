#include <gmock/gmock.h>

#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::HasSubstr;

class Convert : public testing::Test {
protected:
    /// `$F` is a file with one of everything.
    [[nodiscard]] Outcome run(const std::string& line) const {
        return shell("set -eo pipefail; F=$FIXTURES/format-1.0/everything.xml; " + line, folder.path());
    }

    TempDir folder;
};

TEST_F(Convert, TheExtensionPicksFormatAndCompression) {
    const Outcome outcome = run("topofile convert $F -o nœud.JSON.gz; gunzip <nœud.JSON.gz | jq -r .machine.host_name");
    EXPECT_EQ(outcome.out, "node001\n");
    EXPECT_EQ(outcome.err, "");
}

TEST_F(Convert, ContentAndNotTheNameTellsTheInput) {
    EXPECT_EQ(run("topofile convert $F --to json | gzip >a.xml; topofile convert a.xml | topofile convert - | cmp - $F")
                  .status,
              0);
}

TEST_F(Convert, ALossIsOneLineAndNoFailure) {
    const Outcome outcome = run("topofile convert $F --to nccl --map-bus 01:00.0=000A:00:00.0");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, HasSubstr(R"(<pci busid="000a:00:00.0")"));
    EXPECT_THAT(outcome.err, testing::MatchesRegex("[^\n]*NCCL XML cannot hold: [^\n]*caches[^\n]*\n"));
}

TEST_F(Convert, AnonymizeTakesOutWhatIdentifiesTheMachine) {
    const std::string text = run("topofile convert $F --anonymize").out;
    EXPECT_THAT(text, HasSubstr("mlx5_0"));
    EXPECT_THAT(text, testing::Not(testing::AnyOf(HasSubstr("node001"), HasSubstr("M001"))));
}

TEST_F(Convert, ABadRequestLeavesTheOldFile) {
    folder.write("old.xml", "old");
    for (const auto& [arguments, words] : std::map<std::string, std::string>{
             {"--to nccl --map-bus 01:00.0", "expected OLD=NEW"},
             {"--to nccl --map-bus 01:00.0=05:00.0 --map-bus 01:00.0=06:00.0", "mapped twice"},
             {"--to nccl --map-bus 77:00.0=05:00.0", "cannot map 0000:77:00.0"},
             {"--map-bus 01:00.0=05:00.0", "only when writing NCCL"}}) {
        const Outcome outcome = run("topofile convert $F -o old.xml " + arguments);
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(outcome.err, HasSubstr(words));
        EXPECT_EQ(read_text(folder / "old.xml"), "old");
    }
}

TEST_F(Convert, PciLocalityIsKeptOrNamedAsLost) {
    const std::string range = R"(<pci_locality domain="0x0" bus_min="0x2b" bus_max="0x3b" cpuset="0x00000003"/>)";
    ASSERT_EQ(run("topofile convert 'synthetic:core:2 pu:2' --to hwloc3 | sed 's|</topology>|" + range + "&|' >in.xml")
                  .status,
              0);
    const Outcome kept = run("topofile convert in.xml --to json | topofile convert - --to hwloc3");
    EXPECT_THAT(kept.out, HasSubstr(range));
    EXPECT_EQ(kept.err, "");
    for (const std::string format : {"hwloc2", "nccl"}) {
        EXPECT_THAT(run("topofile convert in.xml --to " + format).err,
                    testing::ContainsRegex("cannot hold.* pci_locality"));
    }
}

TEST_F(Convert, HwlocsOwnCheckPassesAFileThatListedNoCpus) {
    for (const std::string inside :
         {"", R"(<cpu numaid="-1"><pci busid="0000:01:00.0"/></cpu>)", R"(<cpu numaid="3"/>)"}) {
        folder.write("in.xml", R"(<system version="1">)" + inside + "</system>");
        EXPECT_EQ(
            run("topofile convert in.xml --to hwloc2 -o out.xml; HWLOC_DEBUG_CHECK=1 hwloc-calc -i out.xml -N pu all")
                .out,
            "1\n");
    }
}

TEST_F(Convert, APictureIsLeftToRender) {
    EXPECT_THAT(run("topofile convert $F -o a.svg").err, HasSubstr("topofile render"));
}

}  // namespace
}  // namespace topofile::test
