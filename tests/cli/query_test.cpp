#include <gmock/gmock.h>

#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::HasSubstr;

Outcome query_node(const std::string& arguments) { return shell("topofile query $FIXTURES/gpu-node.xml " + arguments); }

TEST(QueryCommand, SeveralArgumentsAreOneExpression) {
    EXPECT_EQ(query_node("numa:1 gpu:0 - l3:0 --cpus").out, "8-95,200-287\n");
    EXPECT_EQ(query_node("gpu:all and package:1 --count").out, "4\n");
}

TEST(QueryCommand, JsonHoldsObjectsTypedAttributesAndCpus) {
    EXPECT_EQ(
        query_node("gpu:2 --get link_width,slot --json | jq -c '[.objects[0] | .object, .attributes], .cpus'").out,
        "[\"pci:0000:33:00.0\",{\"link_width\":16,\"slot\":null}]\n\"48-95,240-287\"\n");
}

TEST(QueryCommand, TasksetTakesTheMask) {
    EXPECT_EQ(shell("taskset $(topofile query live allowed --format taskset) grep Cpus_allowed_list /proc/self/status "
                    "| cut -f2")
                  .out,
              shell("topofile query live allowed --cpus").out);
}

TEST(QueryCommand, ASelectorOutOfRangeSaysWhatExists) {
    const Outcome run = query_node("package:2");
    EXPECT_EQ(run.status, 2);
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, HasSubstr("the machine has package:0-1"));
}

TEST(QueryCommand, AFilterThatCannotMeanWhatItSaysIsWarnedOfAndStillAnswered) {
    const Outcome run = query_node("'cache[size>=1M]' --count");
    EXPECT_EQ(run.status, 0);
    EXPECT_EQ(run.out, "0\n");
    EXPECT_THAT(run.err, HasSubstr(R"(has the attribute "size"; did you mean "cache_size"?)"));
    EXPECT_THAT(query_node("'numa[memory>=512]'").err, HasSubstr("expected a unit, as in 512GiB"));
    EXPECT_THAT(query_node("gpu:0 'nic[state=dwon]'").err, HasSubstr(R"(found "dwon")"));
    EXPECT_EQ(query_node("'l3[cache_size>=1M]' 'nic[state=down]' - mlx5_2").err, "");
}

TEST(QueryCommand, TwoKindsOfOutputAreRefused) { EXPECT_EQ(query_node("gpu:0 --count --cpus").status, 2); }

TEST(AnnotateCommand, ANameSelectsAndShowsInEveryReport) {
    const TempDir folder;
    ASSERT_EQ(
        shell("topofile annotate $FIXTURES/gpu-node.xml -o n.json --name 'nic[os_name~mlx5_2]=rail=2'", folder.path())
            .status,
        0);
    for (const std::string report : {"query n.json rail=2", "distance n.json", "distance n.json gpu:2 rail=2",
                                     "distance n.json gpu:2 --nearest nic", "place n.json -n 8", "show n.json"}) {
        EXPECT_THAT(shell("topofile " + report, folder.path()).out, HasSubstr("rail=2")) << report;
    }
}

TEST(AnnotateCommand, ANameSurvivesHwlocXml) {
    EXPECT_EQ(
        shell(
            "topofile annotate $FIXTURES/gpu-node.xml --name 0000:33:00.0=left | topofile convert - --to hwloc2 -o - |"
            "topofile query - left --get address")
            .out,
        "0000:33:00.0\n");
}

TEST(AnnotateCommand, AFailureWritesNothing) {
    const TempDir folder;
    for (const std::string names :
         {"--name gpu:0=a --name gpu:1=a", "--name gpu:0", "--name 'gpu[x=y'", "--name gpu:8=a", ""}) {
        EXPECT_EQ(shell("topofile annotate $FIXTURES/gpu-node.xml -o n.xml " + names, folder.path()).status, 2)
            << names;
        EXPECT_FALSE(std::filesystem::exists(folder / "n.xml"));
    }
}

}  // namespace
}  // namespace topofile::test
