#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/support.hpp"

namespace topofile {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Writing : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_EQ(run("cp $FIXTURES/gpu-node.xml a.xml && cp $FIXTURES/guests/cxl-idle.tar.xz node.tar.xz").status, 0);
    }
    [[nodiscard]] test::Outcome run(const std::string& line) const { return test::shell(line, folder_.path()); }

    void expect_spared(const std::string& file, const std::string& command) const {
        const std::string before = test::read_text(folder_ / file);
        const test::Outcome outcome = run("topofile " + command);
        EXPECT_EQ(outcome.status, 2) << command;
        EXPECT_THAT(outcome.err, HasSubstr("this is an input")) << command;
        EXPECT_TRUE(test::read_text(folder_ / file) == before) << command;
    }

    test::TempDir folder_;
};

TEST_F(Writing, NoCommandReplacesAnInputWithAnotherSort) {
    ASSERT_EQ(run("topofile diff a.xml a.xml --format patch > p; cp a.xml b.xml; echo '#' > topofile.conf; "
                  "echo '#' > ids; mkdir root; tar -xf node.tar.xz -C root --strip-components 1")
                  .status,
              0);
    expect_spared("node.tar.xz", "capture --root node.tar.xz -o node.tar.xz");
    expect_spared("node.tar.xz", "convert node.tar.xz -o node.tar.xz");
    expect_spared("node.tar.xz", "annotate node.tar.xz --name numa:0=x -o node.tar.xz");
    expect_spared("p", "patch a.xml p -o p");
    expect_spared("a.xml", "render a.xml --format svg -o a.xml");
    expect_spared("b.xml", "render a.xml --against b.xml --format text -o b.xml");
    expect_spared("topofile.conf", "render a.xml --against b.xml --format text -o topofile.conf");
    expect_spared("topofile.conf", "capture --root node.tar.xz --config topofile.conf -o topofile.conf");
    expect_spared("ids", "capture --root node.tar.xz --config ids --snapshot ids");
    expect_spared("root/proc/cpuinfo", "convert root -o root/proc/cpuinfo");
}

TEST_F(Writing, AnInputIsKnownUnderEveryName) {
    ASSERT_EQ(run("ln -s a.xml soft.svg && ln a.xml hard.svg && ln -s . here").status, 0);
    for (const char* output : {"./a.xml", "$PWD/a.xml", "here/here/a.xml", "soft.svg", "hard.svg"}) {
        expect_spared("a.xml", fmt::format("render a.xml --format svg -o {}", output));
    }
    expect_spared("a.xml", "render soft.svg --format svg -o a.xml");
    expect_spared("a.xml", "render - --format svg -o a.xml < a.xml");
}

TEST_F(Writing, AnInputMayBeReplacedByItsOwnSort) {
    for (const char* command :
         {"topofile annotate a.xml -o ./a.xml --name gpu:0=left && grep -q left a.xml",
          "topofile diff a.xml $FIXTURES/gpu-node.xml --format patch > p; topofile patch a.xml p -o a.xml",
          "topofile convert a.xml --to json -o a.xml && jq . a.xml",
          "topofile capture --root node.tar.xz --anonymize --snapshot node.tar.xz && tar -tf node.tar.xz",
          "mkdir root && tar -xf node.tar.xz -C root && touch root/out && topofile convert root -o root/out"}) {
        const test::Outcome outcome = run(command);
        EXPECT_EQ(outcome.status, 0) << command << outcome.err;
    }
}

TEST_F(Writing, ASnapshotAndItsTopologyNeedAFileEach) {
    for (const char* output : {"./s.tar", "link"}) {
        const test::Outcome outcome =
            run(fmt::format("ln -sf s.tar link; topofile capture --root node.tar.xz --snapshot s.tar -o {}", output));
        EXPECT_THAT(outcome.err, HasSubstr("a file each"));
        EXPECT_FALSE(std::filesystem::exists(folder_ / "s.tar"));
    }
}

TEST_F(Writing, AWriteThatFailsLeavesTheFolderAsItWas) {
    const test::Outcome outcome = run("ulimit -f 1; topofile convert a.xml --to json -o a.xml");
    EXPECT_THAT(outcome.err, HasSubstr("a.xml: cannot write: File too large"));
    EXPECT_EQ(run("cmp a.xml $FIXTURES/gpu-node.xml && ls -A").out, "a.xml\nnode.tar.xz\n");
}

TEST_F(Writing, NoNameStartsALineWithACommandForTheCiRunner) {
    ASSERT_EQ(run("topofile annotate a.xml -o a.xml --name gpu:0=::error::x --label 'gpu:1=\u00A0::error::y' && "
                  "echo '<topofile version=\"1.0\"><machine x=\"\" cpus=\"y\"/></topofile>' > ::error::z")
                  .status,
              0);
    for (const char* command :
         {"distance a.xml", "distance a.xml --csv", "distance a.xml gpu:all --nearest nic",
          "query a.xml gpu --get alias", "query a.xml gpu --get label", "render a.xml --title ::error::x",
          "validate ::error::z", "render a.xml --title ::error::x -o a.txt; cat a.txt"}) {
        const std::string out = '\n' + run(fmt::format("topofile {}", command)).out;
        EXPECT_THAT(out, HasSubstr("::error::")) << command;
        EXPECT_THAT(out, Not(ContainsRegex("\n( |\u00A0)*::"))) << command;
    }
    EXPECT_EQ(run("topofile query a.xml gpu:0 --get alias").out, "\\::error::x\n");
}

TEST_F(Writing, TheGithubFormKeepsItsOwnCommands) {
    for (const char* command : {"check", "diff a.xml", "fleet --golden a.xml"}) {
        EXPECT_THAT('\n' + run(fmt::format("topofile {} $FIXTURES/gpu-node-faulty.xml --format github", command)).out,
                    HasSubstr("\n::error title="))
            << command;
    }
}

TEST_F(Writing, NoNameIsAFormulaInCsv) {
    EXPECT_THAT(run("topofile annotate a.xml --name gpu:0==1+1 | topofile distance - gpu:0 gpu:1 --csv").out,
                HasSubstr("\n'=1+1,gpu:1,"));
}

}  // namespace
}  // namespace topofile
