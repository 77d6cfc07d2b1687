// The files in fixtures/release-1.0.0 were written by release 1.0.0.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/support.hpp"

namespace topofile::test {
namespace {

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
              "1\n");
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

}  // namespace
}  // namespace topofile::test
