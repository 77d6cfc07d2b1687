#include <gmock/gmock.h>

#include "base/text.hpp"
#include "support/paths.hpp"
#include "support/support.hpp"

namespace topofile {
namespace {

using test::shell;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Program, EveryCommandHasHelpWithExamples) {
    const std::string names = shell("topofile --help | sed -n 's/^  \\([a-z]*\\)  .*/\\1/p'").out;
    ASSERT_THAT(words(names), testing::IsSupersetOf({"capture", "diff", "render"}));
    for (const std::string_view name : words(names)) {
        const test::Outcome help = shell("topofile " + std::string(name) + " --help");
        EXPECT_EQ(help.status, 0);
        EXPECT_THAT(help.out, HasSubstr("\nExamples:\n  ")) << name;
    }
}

TEST(Program, VersionNamesTheProgramAndTheFormat) {
    EXPECT_THAT(shell("topofile --version").out,
                testing::MatchesRegex("topofile [0-9.]+ \\(file format 1\\.[0-9]+\\)\n"));
}

TEST(Program, AUsageErrorIsOneLineAndExitCode2) {
    for (const auto& [line, cause] : {std::pair("topofile", "a command is required"),
                                      {"topofile frobnicate", "unknown command \"frobnicate\""},
                                      {"topofile show", "INPUT is required"},
                                      {"topofile show live --sumary", "unknown option --sumary"},
                                      {"topofile show live live", "unexpected argument \"live\""},
                                      {"topofile convert live -o", "--output needs a value"},
                                      {"topofile diff live live --fail-on all", "--fail-on: expected one of"},
                                      {"topofile show absent.xml", "absent.xml: cannot open: No such file"}}) {
        const test::Outcome outcome = shell(line);
        EXPECT_EQ(outcome.status, 2) << line;
        EXPECT_THAT(outcome.err, StartsWith(std::string("topofile: ") + cause));
        EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << line;
        EXPECT_EQ(outcome.out, "");
    }
}

TEST(Program, AFullDiskIsAnErrorAndTheOldFileStays) {
    const test::TempDir dir;
    dir.write("out.xml", "old");
    const test::Outcome outcome =
        shell("(ulimit -f 1; topofile convert $FIXTURES/gpu-node.xml -o out.xml); echo $?; ls -A", dir.path());
    EXPECT_EQ(outcome.out, "2\nout.xml\n");
    EXPECT_EQ(outcome.err, "topofile: out.xml: cannot write: File too large\n");
    EXPECT_EQ(test::read_text(dir / "out.xml"), "old");
    EXPECT_EQ(shell("topofile show $FIXTURES/gpu-node.xml >/dev/full").status, 2);
}

TEST(Program, AClosedPipeEndsTheOutputQuietly) {
    const test::Outcome outcome = shell("set -o pipefail; topofile convert $FIXTURES/gpu-node.xml -o - | head -c 5");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.out, "<?xml");
    EXPECT_EQ(outcome.err, "");
}

TEST(Program, OneConfigFileServesDiffFleetAndRender) {
    const test::TempDir dir;
    dir.write("topofile.conf", "quiet = true\nformat = junit\nignore = [\"numa:1\", \"gpu:2\", \"34:00.0\"]\n");
    const test::Outcome outcome = shell(
        "set -e; cp $FIXTURES/gpu-node.xml golden.xml; faulty=$FIXTURES/gpu-node-faulty.xml\n"
        "topofile diff golden.xml $faulty\n"
        "topofile fleet $faulty --golden golden.xml >fleet.xml\n"
        "topofile render $faulty --against golden.xml -o node.svg",
        dir.path());
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(test::read_text(dir / "node.svg"), testing::Not(HasSubstr("Removed")));
}

TEST(Program, BashCompletesCommandsFlagsAndChoices) {
    const auto complete = [](const std::string& before, const std::string& word) {
        return shell("source share/bash-completion/completions/topofile; COMP_WORDS=(topofile " + before + " '" + word +
                         "'); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _topofile topofile '" + word +
                         "' \"${COMP_WORDS[-2]}\"; echo \"${COMPREPLY[*]}\"",
                     test::binary_dir)
            .out;
    };
    EXPECT_EQ(complete("", "ren"), "render\n");
    EXPECT_EQ(complete("diff", "--fail"), "--fail-on\n");
    EXPECT_EQ(complete("diff --fail-on", ""), "error warning info\n");
}

}  // namespace
}  // namespace topofile
