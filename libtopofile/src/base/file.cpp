#include "base/file.hpp"

#include <cerrno>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <system_error>
#include <topofile/diagnostics.hpp>
#include <unistd.h>
#include <utility>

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

/// A file beside `target` that is deleted unless it takes the target's place.
class Replacement {
public:
    explicit Replacement(std::filesystem::path target) : target_(std::move(target)) {
        // Not mkstemp, whose mode ignores the umask. O_EXCL also keeps apart nodes that share the folder.
        for (unsigned attempt = 0; attempt == 0 || (!file_ && errno == EEXIST); ++attempt) {
            path_ = target_.parent_path() / fmt::format(".topofile-{}-{}.tmp", ::getpid(), attempt);
            file_ = FileDescriptor(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
        }
        pending_ = static_cast<bool>(file_);
    }
    Replacement(const Replacement&) = delete;
    Replacement& operator=(const Replacement&) = delete;
    ~Replacement() {
        if (pending_) {
            ::unlink(path_.c_str());
        }
    }

    [[nodiscard]] const FileDescriptor& file() const { return file_; }

    bool commit() {
        // NFS reports a full disk only on close.
        pending_ = ::close(file_.release()) != 0 || ::rename(path_.c_str(), target_.c_str()) != 0;
        return !pending_;
    }

private:
    std::filesystem::path target_;
    std::filesystem::path path_;
    FileDescriptor file_;
    bool pending_ = false;
};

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
    Replacement replacement(past_links(file));
    const int output = replacement.file().get();
    if (exists && output >= 0) {
        // Some file systems have no modes; the content matters more.
        ::fchmod(output, old.st_mode & 0777);
    }
    if (output < 0 || !write_all(output, bytes) || !replacement.commit()) {
        fail(file, "write");
    }
}

}  // namespace topofile
