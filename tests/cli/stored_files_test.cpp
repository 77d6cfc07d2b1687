// The files in each fixtures/release-VERSION were written by that release, or for it.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "model/sources.hpp"
#include "support/support.hpp"

namespace topofile::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

Outcome among_stored(const std::string& line) { return shell(line, fixture("release-1.0.0")); }

TEST(StoredFiles, APatchStillAppliesToABaseThatIsNowReadMoreRichly) {
    for (const std::string base : {"hwloc.xml", "nccl.xml", "snapshot.tar.xz"}) {
        const std::string name = base.substr(0, base.find('.'));
        const Outcome forward =
            among_stored(fmt::format("topofile patch {0} {1}.patch | cmp - {1}-patched.xml", base, name));
        EXPECT_EQ(forward.status, 0) << base << forward.out << forward.err;
        const Outcome back = among_stored(
            fmt::format("topofile patch {1}-patched.xml {1}.patch -R | topofile diff --strict - {0}", base, name));
        EXPECT_EQ(back.status, 0) << base << back.out << back.err;
        EXPECT_THAT(among_stored(fmt::format("topofile patch {} {}.patch -R", base, name)).err,
                    HasSubstr("it is not applied"));
    }
}

TEST(StoredFiles, APatchOfASnapshotAppliesToALaterCaptureOfItsTree) {
    EXPECT_EQ(
        among_stored("topofile patch $FIXTURES/guests/pcie-node.tar.xz snapshot.patch | cmp - snapshot-patched.xml")
            .status,
        0);
}

TEST(StoredFiles, AGoldenFileOrASnapshotMatchesALaterCaptureOfItsTree) {
    for (const std::string_view stored : {"snapshot-read.xml", "snapshot.tar.xz"}) {
        for (const auto order : {"{0} {1}", "{1} {0}"}) {
            const std::string both = fmt::format(fmt::runtime(order), stored, "$FIXTURES/guests/pcie-node.tar.xz");
            const Outcome outcome = among_stored("topofile diff --strict " + both);
            EXPECT_THAT(outcome.out + outcome.err, StartsWith("match: no changes"));
            EXPECT_EQ(outcome.err, "");
            EXPECT_THAT(among_stored("topofile fleet " + both).out, HasSubstr("2 nodes in 1 group: 2 fine"));
        }
    }
}

TEST(StoredFiles, AnOldSnapshotDoesNotClaimToHaveLookedForMore) {
    EXPECT_EQ(among_stored("topofile query snapshot.tar.xz machine --get reader_version").out, "-\n");
    const TempDir folder;
    EXPECT_EQ(shell("topofile capture --root $FIXTURES/guests/pcie-node.tar.xz --snapshot new.tar -o new.xml && "
                    "topofile query new.tar machine --get reader_version",
                    folder.path())
                  .out,
              fmt::format("{}\n", source_named("sysfs").reader_version));
}

TEST(StoredFiles, AConvertedNcclFileStillKnowsWhatWasInvented) {
    EXPECT_EQ(among_stored("topofile diff --strict nccl-read.xml nccl.xml").out, "match: no changes\n");
    EXPECT_EQ(among_stored("topofile convert nccl-read.xml --to nccl").out,
              among_stored("topofile convert nccl.xml --to nccl").out);
    EXPECT_EQ(among_stored("topofile query nccl.xml 'pci[origin=link_end]' --get address").out,
              "0000:23:00.0\n0000:a1:00.0\n");
}

TEST(StoredFiles, AConfigFileMeansWhatItDid) {
    const Outcome outcome = among_stored("topofile diff $FIXTURES/gpu-node{,-faulty}.xml --config site.conf");
    EXPECT_THAT(outcome.out, HasSubstr("match: 1 warning, 1 change ignored"));
}

/// What it printed, if it ends with that status.
std::string with_files_of_1_1(const std::string& line, int status = 0) {
    const Outcome outcome = shell(line, fixture("release-1.1.0"));
    EXPECT_EQ(outcome.status, status) << line << outcome.out;
    EXPECT_EQ(outcome.err, "") << line;
    return outcome.out;
}

TEST(StoredFilesOf11, PatchesApplyToATreeAndToAReport) {
    with_files_of_1_1("topofile patch ../guests/pcie-node.tar.xz tree.patch | cmp - tree-patched.xml");
    with_files_of_1_1(
        "topofile patch ../guests/cxl-ram-1way.truth/lspci-whole.txt.xz lspci.patch | cmp - lspci-patched.xml");
}

TEST(StoredFilesOf11, ASnapshotStillHoldsItsMachineAndItsCounters) {
    with_files_of_1_1("topofile diff --strict snapshot-read.xml snapshot.tar.xz");
    EXPECT_EQ(with_files_of_1_1("topofile query snapshot.tar.xz nic:0 --get aer_correctable"), "7\n");
}

TEST(StoredFilesOf11, ASpecAndAConfigFileMeanWhatTheyDid) {
    with_files_of_1_1("topofile check snapshot-read.xml --spec spec.toml --fail-on warning");
    EXPECT_THAT(with_files_of_1_1("topofile check faulty.xml --spec spec.toml", 1),
                AllOf(HasSubstr("full width"), HasSubstr("a NIC for each")));
    EXPECT_THAT(with_files_of_1_1("topofile check faulty.xml --config site.conf", 1), HasSubstr("waived"));
    with_files_of_1_1("topofile diff snapshot-read.xml faulty.xml --config site.conf");
}

TEST(StoredFilesOf11, AThemeSetsItsColoursAndItsFont) {
    EXPECT_THAT(with_files_of_1_1("topofile render snapshot-read.xml --theme centre.theme --format svg"),
                AllOf(HasSubstr("#102030"), HasSubstr("'Source Sans 3'")));
}

}  // namespace
}  // namespace topofile::test
