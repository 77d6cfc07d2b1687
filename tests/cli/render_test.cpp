#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/support.hpp"

namespace topofile {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class RenderCommand : public testing::Test {
protected:
    test::Outcome run(const std::string& arguments, const std::string& input = "hybrid-desktop.xml") {
        return test::shell(fmt::format("topofile render \"$FIXTURES/{}\" {}", input, arguments), folder.path());
    }

    test::TempDir folder;
};

TEST_F(RenderCommand, TheExtensionPicksTheFormatAndEachRunGivesTheSameBytes) {
    std::map<std::string, std::string> starts{
        {"a.SVG", "<svg"}, {"a.html", "<!DOCTYPE html>"}, {"a.txt", "Example hybrid"}};
    if (TOPOFILE_HAS_CAIRO != 0) {
        starts.insert({{"a.png", "\x89PNG"}, {"a.pdf", "%PDF"}});
    }
    for (const auto& [name, start] : starts) {
        EXPECT_EQ(run("-o " + name).status, 0);
        EXPECT_EQ(run("-o again-" + name).status, 0);
        EXPECT_THAT(test::read_text(folder / name), StartsWith(start));
        EXPECT_TRUE(test::read_text(folder / name) == test::read_text(folder / ("again-" + name))) << name;
    }
}

TEST_F(RenderCommand, StandardOutputGetsTextUnlessAFormatIsGiven) {
    EXPECT_THAT(run("").out, HasSubstr("┌ Package 0"));
    EXPECT_THAT(run("--format svg --theme dark").out, StartsWith("<svg"));
}

TEST_F(RenderCommand, TextFitsTheTerminal) {
    const std::string line = "COLUMNS=50 topofile render \"$FIXTURES/gpu-node.xml\" --ascii | wc -L";
    EXPECT_EQ(test::shell(line).out, "50\n");
}

TEST_F(RenderCommand, AMistakeIsOneLineAndLeavesNoFile) {
    const std::map<std::string, std::string> mistakes{
        {"-o a.gif", "a.gif: expected a name that ends in .svg"},
        {"-o a.png --scale big", "--scale: expected a number"},
        {"-o a.png --scale 0", "scale: expected a number from"},
        {"-o a.png --scale nan", "scale: expected a number from"},
        {"-o a.svg --highlight gpu:9", "gpu:9"},
        {"-o a.svg --only 'nic[state=down]'", "selects nothing"},
        {"-o a.svg --hide everything", "cannot hide"},
        {"-o a.svg --against missing.xml", "missing.xml"},
        {"-o a.svg --place 99", "99"},
        {"-o a.svg --theme drak", "--theme: expected light, dark, print or a file"},
    };
    for (const auto& [arguments, words] : mistakes) {
        const test::Outcome outcome = run(arguments);
        EXPECT_EQ(outcome.status, 2) << arguments;
        EXPECT_THAT(outcome.err, HasSubstr(words));
        EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
    }
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(RenderCommand, AThemeFileReadsAlikeHoweverItWasSaved) {
    folder.write("clean", "nic = \"#76b900\"\nhost-bridge = \"#ff0000\"\nfont = \"DejaVu Sans\"\n");
    folder.write("saved", "\uFEFF# ours\r\n\r\nNIC='#76B900'  # green\r\n\thost_bridge = f00\r\nfont = DejaVu Sans");
    const std::string picture = run("--format svg --theme clean").out;
    EXPECT_THAT(picture, HasSubstr("'DejaVu Sans'"));
    EXPECT_TRUE(picture == run("--format svg --theme saved").out);
    EXPECT_EQ(run("--format svg --theme clean -o clean").status, 2);
}

TEST_F(RenderCommand, AMistakeInAThemeFileHasItsLine) {
    const std::map<std::string, std::string> mistakes{{"gpu = #76b900", "gpu: expected a colour in quotes"},
                                                      {"gpu = green", "found \"green\""},
                                                      {"gpus = '#fff'", "did you mean \"gpu\""},
                                                      {"gpu", "expected key = value"},
                                                      {"font = \"a</style>\"", "the name of one family"},
                                                      {"font = Inter, serif", "the name of one family"},
                                                      {"text-scale = 9", "from 0.5 to 1.5"},
                                                      {"base = pink", "light, dark or print"}};
    for (const auto& [line, words] : mistakes) {
        folder.write("theme", "ink = '#000'\n" + line);
        EXPECT_THAT(run("--format svg --theme theme").err, AllOf(HasSubstr("theme:2"), HasSubstr(words)));
    }
}

TEST_F(RenderCommand, AnOptionThatTheFormatHasNoUseForWarns) {
    for (const std::string option :
         {"--scale 2 -o a.svg", "--width 80 -o a.svg", "--ascii -o a.html", "--theme dark"}) {
        const test::Outcome outcome = run(option);
        EXPECT_EQ(outcome.status, 0);
        EXPECT_THAT(outcome.err, HasSubstr(option.substr(0, option.find(' ')) + " has no effect"));
    }
    EXPECT_EQ(run("--width 80 --ascii --caption a").err + run("--theme dark -o a.html").err, "");
}

TEST_F(RenderCommand, AgainstMarksFaultsAndStillSucceeds) {
    const std::string against = "--against \"$FIXTURES/gpu-node.xml\"";
    const test::Outcome outcome = run(against, "gpu-node-faulty.xml");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, AllOf(HasSubstr(">> Removed"), HasSubstr(">> Changed")));
    EXPECT_THAT(run(against + " --ignore nic", "gpu-node-faulty.xml").out, Not(HasSubstr(">> Removed")));
}

TEST_F(RenderCommand, CheckMarksFindings) {
    EXPECT_THAT(run("--check", "gpu-node-faulty.xml").out, testing::ContainsRegex(">> (Error|Warning): .*x8"));
}

TEST_F(RenderCommand, PlaceMarksEachRank) {
    EXPECT_THAT(run("--place 4", "nvlink-node.xml").out, AllOf(HasSubstr("Rank 3"), Not(HasSubstr("Rank 4"))));
}

TEST(Gallery, IsUpToDate) {
    const test::TempDir fresh;
    const test::Outcome outcome = test::shell(
        fmt::format("tools/gallery '{0}' && diff -rq '{0}' docs/images", fresh.path().string()), test::source_file(""));
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err
                                 << "Run tools/gallery, look at the pictures, and commit them.";
}

}  // namespace
}  // namespace topofile
