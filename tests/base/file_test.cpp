#include <csignal>
#include <gmock/gmock.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/archive.hpp"
#include "base/file.hpp"
#include "base/replacement.hpp"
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

std::string extended_attribute(const fs::path& file, const char* name) {
    std::string value(100, '\0');
    const ssize_t size = ::getxattr(file.c_str(), name, value.data(), value.size());
    return size < 0 ? "none" : value.substr(0, static_cast<std::size_t>(size));
}

TEST(File, ReplacingKeepsTheOwnerAndTheGroup) {
    const test::TempDir dir;
    const fs::path file = dir.write("a", "old");
    if (::chown(file.c_str(), 1234, 2345) != 0) {
        GTEST_SKIP() << "only root can give a file away";
    }
    replace_file(file, "new");
    EXPECT_EQ(test::shell("stat -c %u:%g a; cat a", dir.path()).out, "1234:2345\nnew");
}

TEST(File, ReplacingKeepsExtendedAttributes) {
    const test::TempDir dir;
    const fs::path file = dir.write("a", "old");
    if (::setxattr(file.c_str(), "user.ticket", "a\0b", 3, 0) != 0 ||
        ::setxattr(file.c_str(), "user.empty", "", 0, 0) != 0) {
        GTEST_SKIP() << "this file system has no extended attributes";
    }
    replace_file(file, "new");
    EXPECT_EQ(extended_attribute(file, "user.ticket"), std::string("a\0b", 3));
    EXPECT_EQ(extended_attribute(file, "user.empty"), "");
}

TEST(File, ReplacingKeepsAnAccessListAndAddsNone) {
    // As linux/posix_acl_xattr.h lays it out: rw- for the owner, and r-- for user 1234, the group, the mask and others.
    constexpr std::string_view list(
        "\2\0\0\0"
        "\1\0\6\0\xff\xff\xff\xff"
        "\2\0\4\0\xd2\4\0\0"
        "\4\0\4\0\xff\xff\xff\xff"
        "\x10\0\4\0\xff\xff\xff\xff"
        "\x20\0\4\0\xff\xff\xff\xff",
        44);
    const test::TempDir dir;
    const fs::path with = dir.write("with", "old");
    const fs::path without = dir.write("without", "old");
    if (::setxattr(with.c_str(), "system.posix_acl_access", list.data(), list.size(), 0) != 0) {
        GTEST_SKIP() << "this file system has no access lists";
    }
    replace_file(with, "new");
    ASSERT_EQ(::setxattr(dir.path().c_str(), "system.posix_acl_default", list.data(), list.size(), 0), 0);
    replace_file(without, "new");
    EXPECT_EQ(extended_attribute(with, "system.posix_acl_access"), list);
    EXPECT_EQ(extended_attribute(without, "system.posix_acl_access"), "none");
}

/// Raises the signal halfway through replacing a file with one that is empty.
void interrupt(const fs::path& file, Replacement::Naming naming, int signal) {
    Replacement replacement(file, naming);
    if (std::raise(signal) == 0 && replacement.finish()) {
        std::ignore = replacement.take_place();
    }
}

TEST(FileDeathTest, ASignalLeavesNoTemporaryFile) {
    const test::TempDir dir;
    const fs::path file = dir.write("a", "old");
    EXPECT_EXIT(interrupt(file, Replacement::Naming::last, SIGKILL), testing::KilledBySignal(SIGKILL), "");
    EXPECT_EQ(test::shell("ls -A; cat a", dir.path()).out, "a\nold");
    EXPECT_EXIT(interrupt(file, Replacement::Naming::first, SIGTERM), testing::KilledBySignal(SIGTERM), "");
    EXPECT_EQ(test::shell("ls -A; cat a", dir.path()).out, "a\n");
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
