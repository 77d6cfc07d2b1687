#include <gmock/gmock.h>

#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::HasSubstr;

Outcome check_faulty_node(const std::string& rest) {
    return shell("topofile check $FIXTURES/gpu-node-faulty.xml " + rest);
}

TEST(CheckCommand, OnlyErrorsFailUnlessToldOtherwise) {
    EXPECT_EQ(check_faulty_node("").status, 1);
    EXPECT_EQ(check_faulty_node("--skip link-width").status, 0);
    EXPECT_EQ(check_faulty_node("--skip link-width --fail-on warning").status, 1);
    EXPECT_EQ(check_faulty_node("--skip link-width,numa-memory --skip gpu-without-nic --fail-on info").status, 0);
}

TEST(CheckCommand, JsonHasTheKeysOfTheContract) {
    EXPECT_EQ(check_faulty_node("--json | jq -c '.findings[0] | [.rule, .severity, .object, (.message | type)]'").out,
              "[\"link-width\",\"error\",\"pci:0000:33:00.0\",\"string\"]\n");
}

TEST(CheckCommand, JunitHasACaseForEachFindingAndFailsOne) {
    EXPECT_EQ(check_faulty_node("--format junit | xmllint --xpath 'concat(count(//testcase), count(//failure))' -").out,
              "31\n");
}

TEST(CheckCommand, QuietOnlyExits) {
    const Outcome outcome = check_faulty_node("--quiet");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.out, "");
}

TEST(CheckCommand, ListingTheRulesNeedsNoInputButCheckingDoes) {
    EXPECT_THAT(shell("topofile check --list-rules").out, HasSubstr("acs-redirect"));
    const Outcome outcome = shell("topofile check");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("needs an INPUT"));
}

TEST(CheckCommand, JsonSaysWhoseReportItIs) {
    for (const char* command : {"check", "diff $FIXTURES/gpu-node.xml"}) {
        EXPECT_EQ(shell(fmt::format("topofile {} $FIXTURES/gpu-node-faulty.xml --json | jq -r '.host, .chassis_serial'",
                                    command))
                      .out,
                  "node00002\nCH00000002\n");
    }
}

TEST(CheckCommand, ADraftNeverReplacesItsInput) {
    const TempDir folder;
    EXPECT_THAT(shell("cp $FIXTURES/gpu-node.xml n.xml; topofile check n.xml --write-spec n.xml", folder.path()).err,
                HasSubstr("would destroy it"));
}

}  // namespace
}  // namespace topofile::test
