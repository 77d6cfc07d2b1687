#include <gmock/gmock.h>

#include "base/archive.hpp"
#include "base/file.hpp"
#include "support/support.hpp"

namespace topofile {
namespace {

namespace fs = std::filesystem;
using test::error_of;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

TEST(File, ReplacingKeepsTheModeAndTheLink) {
    const test::TempDir dir;
    fs::permissions(dir.write("real", "old"), fs::perms(0640));
    fs::create_symlink("real", dir / "link");

    replace_file(dir / "link", "new");

    EXPECT_TRUE(fs::is_symlink(dir / "link"));
    EXPECT_EQ(test::read_text(dir / "real"), "new");
    EXPECT_EQ(fs::status(dir / "real").permissions(), fs::perms(0640));
    EXPECT_EQ(std::distance(fs::directory_iterator(dir.path()), {}), 2);
}

TEST(File, ErrorsNameTheFileAndTheCause) {
    EXPECT_EQ(error_of([] { replace_file("/dev/full", "x"); }), "/dev/full: cannot write: No space left on device");
    EXPECT_EQ(error_of([] { replace_file("no/such/a.xml", "x"); }),
              "no/such/a.xml: cannot write: No such file or directory");
    EXPECT_EQ(error_of([] { (void)read_file("absent.xml", 9); }), "absent.xml: cannot open: No such file or directory");
}

TEST(File, EndlessInputStopsAtTheLimit) {
    EXPECT_EQ(error_of([] { (void)read_file("/dev/zero", 1 << 20); }), "/dev/zero: larger than the limit of 1 MiB");
}

TEST(Archive, TheRealToolsReadWhatWeCompress) {
    const test::TempDir dir;
    for (const auto& [name, tool] :
         {std::pair("a.gz", "gzip"), {"a.bz2", "bzip2"}, {"a.xz", "xz"}, {"a.zst", "zstd"}}) {
        dir.write(name, compress("some text", compression_for(name).value()));
        EXPECT_EQ(test::shell(std::string(tool) + " -dc " + name, dir.path()).out, "some text");
        EXPECT_EQ(decompress(test::shell(std::string("printf theirs | ") + tool).out, name, 100), "theirs");
    }
}

TEST(Archive, ABombAndACutOffFileAreRefused) {
    const std::string packed = compress(std::string(1 << 20, 'x'), Compression::gzip);
    EXPECT_EQ(error_of([&] { (void)decompress(packed, "a.gz", 1024); }),
              "a.gz: unpacks to more than the limit of 1 KiB");
    EXPECT_THAT(error_of([&] { (void)decompress(packed.substr(0, 300), "a.gz", 1 << 20); }),
                HasSubstr("a.gz: cannot unpack"));
}

TEST(Archive, MembersComeWithTheirContentOrTarget) {
    const test::TempDir dir;
    const std::string tar = test::shell("echo hi >f; ln -s f s; ln f h; mkfifo p; tar -cz f s h p", dir.path()).out;
    std::vector<std::string> seen;
    const auto note = [&seen](const TarMember& member) { seen.push_back(member.path + '=' + member.content); };

    read_tar(tar, "a.tgz", {100, 100, 4}, note);

    EXPECT_TRUE(is_tar(tar, "a.tgz"));
    EXPECT_THAT(seen, ElementsAre("f=hi\n", "s=f", "h=f"));
    EXPECT_THAT(error_of([&] { read_tar(tar, "a.tgz", {100, 100, 3}, note); }), EndsWith("limit of 3 members"));
}

}  // namespace
}  // namespace topofile
