#include <gmock/gmock.h>

#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::HasSubstr;

class Validate : public testing::Test {
protected:
    Validate() {
        folder.write("bad.xml", R"(<topofile version="1.0"><machine cpus="0-1">
<numa id="0" memory="128GB" distances="10 20"/>
<core cpus="0-1"><cpu id="0"/><cpu id="1"/></core>
<core cpus="1"/>
<cxl_region name="region0"><target position="0" to="mem9"/></cxl_region>
</machine></topofile>)");
    }

    [[nodiscard]] Outcome run(const std::string& line) const { return shell(line, folder.path()); }

    TempDir folder;
};

TEST_F(Validate, SoundInputsOfEveryKindPrintNothing) {
    const Outcome outcome =
        run("topofile validate $FIXTURES/format-1.0/* $FIXTURES/guests/cxl-idle.tar.xz 'synthetic:2 2'");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.out + outcome.err, "");
}

TEST_F(Validate, ListsEveryProblemInFileOrder) {
    const Outcome outcome = run("topofile validate bad.xml");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.out, R"(bad.xml:2:1: numa:0 has 2 distances, but the matrix has 1 NUMA node
bad.xml:2:14: memory: expected a whole number of bytes from 0 to 2^64-1, found "128GB"
bad.xml:4:1: CPU 1 is in two cores
bad.xml:5:28: target to="mem9" names nothing that exists
)");
}

TEST_F(Validate, AWarningAloneIsNoFailure) {
    const Outcome outcome = run(R"(echo '<system version="1"><fpga/></system>' | topofile validate -)");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, testing::StartsWith("standard input:1:21: warning: "));
}

TEST_F(Validate, AFileThatIsNoTopologyIsInvalid) {
    const Outcome outcome = run("touch empty.xml; topofile validate empty.xml");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.out, "empty.xml: the file is empty\n");
}

TEST_F(Validate, AnUnreadableFileGivesExitCode2AndTheRestAreStillChecked) {
    const Outcome outcome = run("topofile validate --json missing.xml bad.xml >out.json");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("missing.xml: cannot open"));
    EXPECT_EQ(run("jq -c '.findings[0, 3] | [.file, .line, .severity]' out.json").out,
              "[\"missing.xml\",null,\"error\"]\n[\"bad.xml\",4,\"error\"]\n");
}

}  // namespace
}  // namespace topofile::test
