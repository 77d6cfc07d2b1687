#include "base/file.hpp"

#include <cerrno>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <system_error>
#include <topofile/diagnostics.hpp>
#include <unistd.h>
#include <utility>

#include "base/replacement.hpp"
#include "base/units.hpp"

namespace topofile {
namespace {

[[noreturn]] void fail(const std::string& file, std::string_view action) {
    const std::string cause = std::generic_category().message(errno);
    throw Error(ErrorCode::io, {file}, fmt::format("cannot {}: {}", action, cause));
}

/// A reader that has gone away wants no more, which is no failure. It is seen only where SIGPIPE is ignored.
bool write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
        if (written >= 0) {
            bytes.remove_prefix(static_cast<std::size_t>(written));
        } else if (errno != EINTR) {
            return errno == EPIPE;
        }
    }
    return true;
}

std::filesystem::path past_links(std::filesystem::path file) {
    constexpr int most_links = 40;
    std::error_code not_a_link;
    for (int link = 0; link < most_links; ++link) {
        const std::filesystem::path next = std::filesystem::read_symlink(file, not_a_link);
        if (not_a_link) {
            break;
        }
        file = file.parent_path() / next;
    }
    return file;
}

}  // namespace

FileDescriptor::FileDescriptor(FileDescriptor&& other) noexcept : descriptor_(other.release()) {}

FileDescriptor& FileDescriptor::operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
}

FileDescriptor::~FileDescriptor() {
    if (descriptor_ >= 0) {
        ::close(descriptor_);
    }
}

int FileDescriptor::release() { return std::exchange(descriptor_, -1); }

std::string read_file(const std::filesystem::path& file, std::size_t limit) {
    const bool piped = file == "-";
    const std::string name = piped ? "standard input" : file.string();
    const FileDescriptor input(piped ? ::dup(STDIN_FILENO) : ::open(file.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status {};
    if (!input || ::fstat(input.get(), &status) != 0) {
        fail(name, "open");
    }
    const auto stated = static_cast<std::size_t>(status.st_size);
    std::string bytes;
    std::size_t filled = 0;
    while (stated <= limit && filled <= limit) {
        if (filled == bytes.size()) {
            bytes.resize(std::min(std::max({stated + 1, 2 * filled, std::size_t{4096}}), limit + 1));
        }
        const ssize_t got = ::read(input.get(), bytes.data() + filled, bytes.size() - filled);
        if (got == 0) {
            bytes.resize(filled);
            return bytes;
        }
        if (got > 0) {
            filled += static_cast<std::size_t>(got);
        } else if (errno != EINTR) {
            fail(name, "read");
        }
    }
    throw Error(ErrorCode::limit, {name}, fmt::format("larger than the limit of {}", format_bytes(limit)));
}

void replace_file(const std::filesystem::path& file, std::string_view bytes) {
    if (file == "-" || file == "/dev/stdout") {
        if (!write_all(STDOUT_FILENO, bytes)) {
            fail("standard output", "write");
        }
        return;
    }
    struct stat old {};
    const bool exists = ::stat(file.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        const FileDescriptor output(::open(file.c_str(), O_WRONLY | O_CLOEXEC));
        if (!output || !write_all(output.get(), bytes)) {
            fail(file, "write");
        }
        return;
    }
    for (const auto naming : {Replacement::Naming::last, Replacement::Naming::first}) {
        Replacement replacement(past_links(file), naming);
        const bool opened = replacement.descriptor() >= 0;
        if (opened && (!write_all(replacement.descriptor(), bytes) || !replacement.finish())) {
            fail(file, "write");
        }
        // A file without a name needs a file system that has such files, as NFS has not, and /proc to name it.
        if (opened && replacement.take_place()) {
            return;
        }
        if (naming == Replacement::Naming::first) {
            fail(file, "write");
        }
    }
}

}  // namespace topofile
