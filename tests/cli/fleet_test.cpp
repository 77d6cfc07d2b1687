#include <gmock/gmock.h>

#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::HasSubstr;

/// Runs a line beside `nodes/`, which holds n1 and n2, healthy, and n3, faulty.
Outcome beside_three_nodes(const std::string& line) {
    const TempDir folder;
    return shell(
        "mkdir nodes; for n in n1 n2; do sed s/node00001/$n/ $FIXTURES/gpu-node.xml > nodes/$n.xml; done\n"
        "sed s/node00002/n3/ $FIXTURES/gpu-node-faulty.xml > nodes/n3.xml\n" +
            line,
        folder.path());
}

TEST(FleetCommand, JsonHasTheKeysOfTheContract) {
    EXPECT_EQ(beside_three_nodes("touch nodes/n4.xml; topofile fleet nodes --json | jq -c '[.groups[] | .nodes, "
                                 "(.changes | length)], [.unreadable[] | .file, (.message | type)]'")
                  .out,
              "[[\"n1.xml\",\"n2.xml\"],0,[\"n3.xml\"],3]\n[\"n4.xml\",\"string\"]\n");
}

TEST(FleetCommand, ExitCodesTellMatchingFromOddFromUnreadable) {
    EXPECT_EQ(beside_three_nodes("for paths in 'nodes/n[12].xml' nodes 'nodes/n1.xml absent' absent; do "
                                 "topofile fleet $paths > /dev/null; echo $?; done")
                  .out,
              "0\n1\n1\n2\n");
}

TEST(FleetCommand, ListOddPrintsOnlyHostsAndNothingIfThereAreNone) {
    EXPECT_EQ(beside_three_nodes("topofile fleet nodes --list-odd --expect 'n[1-5]'").out, "n[3-5]\n");
    EXPECT_EQ(beside_three_nodes("topofile fleet nodes/n[12].xml --list-odd").out, "");
}

TEST(FleetCommand, AReportsHostIsItsFilesNameWithoutTheExtensions) {
    EXPECT_EQ(beside_three_nodes("mkdir t; for n in n1.txt n2.log; do cp $FIXTURES/reports/lspci.txt t/$n; done\n"
                                 "sed 's/Width x8/Width x4/' t/n1.txt | gzip > t/n3.txt.gz\n"
                                 "topofile fleet t --list-odd --expect 'n[1-4]'")
                  .out,
              "n[3-4]\n");
}

TEST(FleetCommand, AWaiverWithoutACheckIsRefusedUnlessItIsShared) {
    EXPECT_EQ(beside_three_nodes("topofile fleet nodes --waive port-down=nic; echo $?\n"
                                 "echo 'waive = port-down=nic' > c; topofile fleet nodes --config c --list-odd")
                  .out,
              "2\nn3\n");
}

TEST(FleetCommand, AnArchiveMayComeThroughAPipe) {
    EXPECT_EQ(beside_three_nodes("tar cz nodes | topofile fleet - --list-odd").out, "n3\n");
}

TEST(FleetCommand, OtherFormatsJoinTheSameGroup) {
    EXPECT_THAT(beside_three_nodes("topofile convert nodes/n1.xml --to hwloc2 -o nodes/n4.xml.xz\n"
                                   "topofile convert nodes/n1.xml -o nodes/n5.json; topofile fleet nodes")
                    .out,
                HasSubstr("\nn[1-2,4-5]\n"));
}

TEST(FleetCommand, TheConfigBesideTheGoldenFileApplies) {
    EXPECT_EQ(beside_three_nodes("cp nodes/n1.xml golden.xml; echo 'ignore = [gpu, nic, numa]' > golden.xml.conf\n"
                                 "topofile fleet nodes --golden golden.xml")
                  .status,
              0);
}

TEST(FleetCommand, OnlyATerminalGetsAProgressBar) {
    EXPECT_EQ(beside_three_nodes("topofile fleet nodes").err, "");
    EXPECT_THAT(beside_three_nodes("python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' topofile fleet nodes").out,
                HasSubstr("#] 3 of 3 nodes"));
}

TEST(FleetCommand, ChangesAndFindingsListTheirHostsInJson) {
    EXPECT_EQ(beside_three_nodes("topofile fleet nodes --by change --check --json | jq -c '.changes[1], .findings[0] | "
                                 "[.rule, .severity, .object, (.message | type), .hosts]'")
                  .out,
              "[null,\"error\",\"pci:0000:33:00.0\",\"string\",[\"n3\"]]\n"
              "[\"link-width\",\"error\",\"pci:0000:33:00.0\",\"string\",[\"n3\"]]\n");
}

TEST(FleetCommand, AGoldenFileMayHaveHostsOrAnEqualsSignInItsName) {
    EXPECT_EQ(beside_three_nodes("cp nodes/n1.xml n2=good.xml; cp nodes/n3.xml good.xml\n"
                                 "topofile fleet nodes --list-odd --golden n2=good.xml\n"
                                 "topofile fleet nodes --list-odd --golden 'n[2,3]=good.xml' --golden n1=n2=good.xml")
                  .out,
              "n3\nn2\n");
}

TEST(LogCommand, JsonLeavesOutTheFirstCapture) {
    EXPECT_EQ(beside_three_nodes("topofile log nodes/n[12].xml --json | jq -c '.steps[] | [.file, .captured]'").out,
              "[\"n2.xml\",null]\n");
}

}  // namespace
}  // namespace topofile::test
