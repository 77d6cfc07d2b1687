#include <gmock/gmock.h>

#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

/// Works in a folder with `golden.xml`; `faulty.xml`, which has a narrow GPU link, a missing NIC and lost memory; and
/// `older.xml`, which has older firmware.
class DiffCommand : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_EQ(run("cp $FIXTURES/gpu-node.xml golden.xml && cp $FIXTURES/gpu-node-faulty.xml faulty.xml && "
                      "sed '/mlx5_2/s/28.39.3004/28.36.1010/' golden.xml > older.xml")
                      .status,
                  0);
    }
    Outcome run(const std::string& line) { return shell(line, folder_.path()); }

    TempDir folder_;
};

TEST_F(DiffCommand, ExitsByWhetherTheMachinesMatch) {
    EXPECT_EQ(run("topofile diff golden.xml older.xml").status, 0);
    EXPECT_EQ(run("topofile diff golden.xml older.xml --fail-on warning").status, 1);
    EXPECT_EQ(run("topofile diff golden.xml - < faulty.xml").status, 1);
    EXPECT_EQ(run("topofile diff golden.xml absent.xml").status, 2);
    EXPECT_EQ(run("topofile diff - - < golden.xml").status, 2);
}

TEST_F(DiffCommand, ThisMachineMatchesItsOwnCapture) {
    const Outcome outcome = run("topofile capture -o here.xml && topofile diff here.xml live");
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST_F(DiffCommand, QuietOnlySetsTheExitCode) {
    const Outcome outcome = run("topofile diff golden.xml faulty.xml --quiet");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.out + outcome.err, "");
}

TEST_F(DiffCommand, StrictFailsOnAHostName) {
    EXPECT_EQ(run("sed s/node00001/other/ golden.xml | topofile diff golden.xml -").status, 0);
    EXPECT_EQ(run("sed s/node00001/other/ golden.xml | topofile diff golden.xml - --strict").status, 1);
    EXPECT_EQ(run("topofile diff golden.xml golden.xml --strict").status, 0);
}

TEST_F(DiffCommand, JsonGivesEachChangesFields) {
    EXPECT_EQ(run("topofile diff golden.xml faulty.xml --json | "
                  "jq -c '.match, (.changes[1:][] | [.kind, .severity, .object, .attribute, .old, .new])'")
                  .out,
              "false\n"
              R"(["changed","error","pci:0000:33:00.0","link_width","16","8"])"
              "\n"
              R"(["removed","error","pci:0000:34:00.0",null,null,null])"
              "\n");
}

TEST_F(DiffCommand, JunitIsXmlWithAFailureForEachError) {
    EXPECT_THAT(run("topofile diff golden.xml faulty.xml --format junit | xmllint --xpath 'count(//failure)' -").out,
                StartsWith("3"));
}

TEST_F(DiffCommand, ReadsTheConfigFileBesideTheGoldenFile) {
    folder_.write(
        "topofile.conf",
        "# known\r\nignore = [\"nic:2\"]\r\nseverity = \"gpu.link_width=warning\"\r\nmemory-tolerance = \"20%\"\r\n");
    const Outcome outcome = run("mkdir elsewhere && cd elsewhere && topofile diff ../golden.xml ../faulty.xml");
    EXPECT_THAT(outcome.out, EndsWith("match: 1 warning, 1 change ignored\n")) << outcome.err;

    folder_.write("golden.xml.conf", "ignore_attribute = memory\n");
    EXPECT_THAT(run("topofile diff golden.xml faulty.xml").out, EndsWith("differs: 2 errors, 1 change ignored\n"));
}

TEST_F(DiffCommand, AMistakenOptionIsOneLineAndExitCodeTwo) {
    for (const char* option : {"--ignore-attribute frimware", "--severity firmware", "--severity firmware=fatal",
                               "--severity nothing=info", "--memory-tolerance much", "--ignore gpu:99"}) {
        const Outcome outcome = run(std::string("topofile diff golden.xml faulty.xml ") + option);
        EXPECT_EQ(outcome.status, 2) << option;
        EXPECT_EQ(outcome.out, "");
        EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
    }
}

TEST_F(DiffCommand, AnIgnoredAddressMayBeAbsent) {
    const Outcome outcome = run("topofile diff golden.xml older.xml --ignore pci:0000:ee:00.0");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("there is no pci:0000:ee:00.0"));
}

TEST_F(DiffCommand, UpdateShowsTheChangesAndAcceptsThem) {
    const Outcome outcome = run("topofile diff golden.xml faulty.xml --update");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, HasSubstr("x16 -> x8"));
    EXPECT_EQ(run("cmp golden.xml faulty.xml").status, 0);
    EXPECT_EQ(run("topofile diff new.xml faulty.xml --update && cmp new.xml faulty.xml").status, 0);
}

TEST_F(DiffCommand, UpdateKeepsTheGoldenFilesFormat) {
    EXPECT_THAT(
        run("topofile convert golden.xml --to hwloc2 -o hw.xml && topofile diff hw.xml faulty.xml --update -q && "
            "topofile diff hw.xml faulty.xml -q && cat hw.xml")
            .out,
        HasSubstr("<topology version=\"2.0\">"));
}

TEST_F(DiffCommand, UpdateLeavesAloneWhatIsNoTopologyFile) {
    EXPECT_EQ(run("cp $FIXTURES/guests/cxl-idle.tar.xz a.tar.xz; topofile diff a.tar.xz golden.xml --update").status,
              2);
    EXPECT_EQ(run("cmp a.tar.xz $FIXTURES/guests/cxl-idle.tar.xz").status, 0);
    EXPECT_EQ(run("topofile diff live golden.xml --update").status, 2);
    EXPECT_EQ(run("topofile diff golden.xml absent.xml --update; cmp golden.xml $FIXTURES/gpu-node.xml").status, 0);
}

TEST_F(DiffCommand, APatchAppliesBothWaysByteForByte) {
    EXPECT_EQ(run("topofile diff golden.xml faulty.xml --format patch > p").status, 1);
    EXPECT_EQ(run("topofile patch golden.xml p -o out.xml && cmp out.xml faulty.xml").status, 0);
    EXPECT_EQ(run("topofile patch faulty.xml - --reverse < p | cmp - golden.xml").status, 0);
}

TEST_F(DiffCommand, APatchThatDoesNotFitLeavesTheOutputAlone) {
    const Outcome outcome =
        run("topofile diff golden.xml faulty.xml --format patch > p; echo kept > out.xml; topofile patch older.xml p "
            "-o out.xml");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("p: "), HasSubstr("does not fit")));
    EXPECT_EQ(read_text(folder_ / "out.xml"), "kept\n");
}

TEST_F(DiffCommand, NoConfigFileTurnsOnUpdate) {
    for (const auto& [file, option] : {std::pair("other.conf", "--config other.conf"),
                                       {"other.conf", "--config <(cat other.conf)"},
                                       {"topofile.conf", ""},
                                       {"golden.xml.conf", ""}}) {
        folder_.write(file, "Update = true\n");
        const Outcome outcome = run(std::string("bash -c 'topofile diff golden.xml faulty.xml ") + option + "'");
        EXPECT_EQ(outcome.status, 2) << file << ' ' << option;
        EXPECT_THAT(outcome.err, HasSubstr("--update"));
        EXPECT_EQ(run("cmp golden.xml $FIXTURES/gpu-node.xml").status, 0);
    }
    folder_.write("golden.xml.conf", "fail-on = warning\n");
    EXPECT_EQ(run("topofile diff golden.xml faulty.xml --update && cmp golden.xml faulty.xml").status, 0);
}

TEST(DiffOfASnapshot, HasEveryCacheAlsoWithTheKindsOfCoreUnread) {
    const TempDir folder;
    const Outcome outcome =
        shell("topofile capture --root " + made_node().string() +
                  " --snapshot node.tar -o golden.xml && "
                  "topofile capture --root node.tar --probe-cpu-kind off | topofile diff golden.xml -",
              folder.path());
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

}  // namespace
}  // namespace topofile::test
