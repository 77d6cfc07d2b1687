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

TEST_F(Convert, APictureIsLeftToRender) {
    EXPECT_THAT(run("topofile convert $F -o a.svg").err, HasSubstr("topofile render"));
}

}  // namespace
}  // namespace topofile::test
