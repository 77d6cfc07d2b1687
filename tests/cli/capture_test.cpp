#include <gmock/gmock.h>

#include "support/support.hpp"

namespace topofile::test {
namespace {

class CaptureCommand : public testing::Test {
protected:
    /// `$GUEST` is a small machine called `cxl-idle`.
    [[nodiscard]] Outcome run(const std::string& line) const {
        return shell("GUEST=$FIXTURES/guests/cxl-idle.tar.xz; " + line, dir.path());
    }
    void expect_refusal(const std::string& line, const std::string& words) const {
        const Outcome outcome = run(line);
        EXPECT_EQ(outcome.status, 2) << line;
        EXPECT_EQ(outcome.out, "");
        EXPECT_THAT(outcome.err, testing::HasSubstr(words));
    }
    /// The value in the table of `topofile probes` for `pci.wake`.
    [[nodiscard]] std::string wake_after(const std::string& line) const {
        return run(line + " | awk '$1 == \"wake\" {print $2}'").out;
    }

    TempDir dir;
};

TEST_F(CaptureCommand, TwoLiveCapturesAreTheSameOnceTheTimeIsPinned) {
    const Outcome outcome =
        run("export SOURCE_DATE_EPOCH=86461; topofile capture -o a.xml && topofile capture | cmp - a.xml && cat a.xml");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out, testing::HasSubstr(R"(captured="1970-01-02T00:01:01Z")"));
}

TEST_F(CaptureCommand, ALiveSnapshotReplaysToAllButTheTime) {
    const Outcome outcome =
        run("topofile capture --snapshot s.tar.gz | sed 's/ captured=\"[^\"]*\"//' > a.xml && gzip -t s.tar.gz && "
            "topofile capture --root s.tar.gz | diff - a.xml");
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST_F(CaptureCommand, ASnapshotMustBeNamedAsTar) {
    for (const std::string name : {"s.zip", "s.gz", "s.tar.lz4", "s.xml"}) {
        expect_refusal("topofile capture --root $GUEST -o a.xml --snapshot " + name, "a snapshot is a tar archive");
    }
    EXPECT_EQ(run("ls").out, "");
    for (const std::string name : {"s.tar", "s.tgz", "S.TAR.XZ", "s"}) {
        EXPECT_EQ(run("S=" + name + "; topofile capture --root $GUEST --snapshot $S && tar tf $S").status, 0) << name;
    }
}

TEST_F(CaptureCommand, ATopologyThatIsNamedAsTarDrawsAWarning) {
    const Outcome capture = run("topofile capture --root $GUEST -o a.tar.gz");
    EXPECT_EQ(capture.status, 0);
    EXPECT_THAT(capture.err, HasSubstr("a.tar.gz: this is a topology file; --snapshot writes an archive"));
}

TEST_F(CaptureCommand, TheRootCanBeAnArchiveOnStandardInput) {
    const Outcome outcome =
        run("topofile capture --root $GUEST -o a.xml && cat $GUEST | topofile capture --root - | cmp - a.xml");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    expect_refusal("topofile capture --root - < a.xml", "standard input: not a tar archive");
    expect_refusal("topofile capture --root - < /dev/null", "standard input: not a");
}

TEST_F(CaptureCommand, TheHostNameExpandsEvenWhereTheFileIsAnonymous) {
    EXPECT_EQ(run("topofile capture --root $GUEST --anonymize -o '%h-100%%.json' && ls").out, "cxl-idle-100%.json\n");
    EXPECT_THAT(read_text(dir / "cxl-idle-100%.json"),
                testing::AllOf(testing::StartsWith("{"), testing::Not(testing::HasSubstr("host_name"))));
}

TEST_F(CaptureCommand, AHostNameCannotChooseTheFolder) {
    dir.write("tree/sys/devices/system/cpu/online", "0\n");
    dir.write("tree/proc/sys/kernel/hostname", "tree/elsewhere\n");
    expect_refusal("topofile capture --root tree -o %h.xml", "cannot expand %h");
}

TEST_F(CaptureCommand, VerboseTellsOfEachProbe) {
    EXPECT_THAT(run("topofile capture --root $GUEST -v --probe-dimm off").err,
                testing::AllOf(testing::ContainsRegex("cxl +[0-9.]+ ms  read [0-9]+ files"),
                               testing::ContainsRegex("dimm +skipped: probe off")));
}

TEST_F(CaptureCommand, AFlagBeatsAVariableWhichBeatsTheConfigFile) {
    dir.write("site.toml", "# comment\r\n[probe.pci]\r\nwake = true\r\n");
    EXPECT_EQ(wake_after("topofile probes"), "off\n");
    EXPECT_EQ(wake_after("topofile probes --config site.toml"), "on\n");
    EXPECT_EQ(wake_after("TOPOFILE_PROBE_PCI_WAKE=off topofile probes --config site.toml"), "off\n");
    EXPECT_EQ(wake_after("TOPOFILE_PROBE_PCI_WAKE=off topofile probes --probe-pci-wake on"), "on\n");
}

TEST_F(CaptureCommand, AnUnknownNameIsAnErrorWhereverItComesFrom) {
    dir.write("site.toml", "probe-pcie = off\n");
    expect_refusal("topofile capture --probe-pcie off", "--probe-pcie");
    expect_refusal("TOPOFILE_PROBE_PCIE=off topofile capture", "unknown variable TOPOFILE_PROBE_PCIE");
    expect_refusal("topofile capture --config site.toml", "site.toml:1: unknown setting \"probe-pcie\"");
}

TEST_F(CaptureCommand, ABadRootIsNamedAndNothingIsWritten) {
    expect_refusal("topofile capture --root missing -o out.xml", "missing: No such file");
    expect_refusal("head -c 9000 $GUEST > cut.tar.xz; topofile capture --root cut.tar.xz -o out.xml", "cut.tar.xz: ");
    EXPECT_FALSE(std::filesystem::exists(dir / "out.xml"));
}

}  // namespace
}  // namespace topofile::test
