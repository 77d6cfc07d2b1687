#include <array>
#include <cerrno>
#include <climits>
#include <dirent.h>
#include <fcntl.h>
#include <set>
#include <sys/stat.h>
#include <system_error>
#include <topofile/diagnostics.hpp>
#include <unistd.h>

#include "base/file.hpp"
#include "capture/source/folder.hpp"

namespace topofile::sysfs {
namespace {

Failure last_failure() {
    switch (errno) {
        case EACCES:
        case EPERM:
            return Failure::denied;
        case ELOOP:
        case ENOTDIR:
            return Failure::maybe_link;
        case EMFILE:
        case ENFILE:
            // Taking this for "missing" would report hardware as gone.
            throw Error(ErrorCode::io, std::generic_category().message(errno));
        default:
            return Failure::missing;
    }
}

class DiskFile final : public File {
public:
    explicit DiskFile(int descriptor) : descriptor_(descriptor) {}

    [[nodiscard]] Read read(std::size_t offset, std::span<char> into) const override {
        const ssize_t count =
            TEMP_FAILURE_RETRY(::pread(descriptor_.get(), into.data(), into.size(), static_cast<off_t>(offset)));
        return count < 0 ? Read{.failure = last_failure()} : Read{.bytes = static_cast<std::size_t>(count)};
    }

private:
    FileDescriptor descriptor_;
};

/// Opening and closing a folder costs as much as reading a file, and most folders give one or two files. So a folder
/// is a path below an open ancestor, each part known to be no link, until it has been used enough to be opened itself.
class DiskFolder final : public Folder {
public:
    DiskFolder(std::shared_ptr<const FileDescriptor> base, std::string prefix)
        : base_(std::move(base)), prefix_(std::move(prefix)) {}

    [[nodiscard]] Opened<Folder> folder(const std::string& name) const override {
        std::string path = path_to(name);
        if (!known_folders_.contains(name)) {
            struct stat status {};
            if (::fstatat(base_->get(), path.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
                return {.failure = last_failure()};
            }
            if (!S_ISDIR(status.st_mode)) {
                return {.failure = Failure::maybe_link};
            }
        }
        return {.handle = std::make_unique<DiskFolder>(base_, std::move(path += '/'))};
    }

    [[nodiscard]] std::unique_ptr<Folder> folder_again(const std::string& name) const override {
        std::string path = path_to(name) + '/';
        return std::make_unique<DiskFolder>(base_, std::move(path));
    }

    [[nodiscard]] Opened<File> file(const std::string& name) const override {
        // Without O_NONBLOCK, a pipe in a copied tree would hang the capture.
        constexpr int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
        const std::string path = path_to(name);
        const int opened = ::openat(base_->get(), path.c_str(), flags);
        if (opened < 0) {
            return {.failure = last_failure()};
        }
        return {.handle = std::make_unique<DiskFile>(opened)};
    }

    [[nodiscard]] std::optional<std::string> link_target(const std::string& name) const override {
        std::array<char, PATH_MAX> target;
        const std::string path = path_to(name);
        const ssize_t length = ::readlinkat(base_->get(), path.c_str(), target.data(), target.size());
        if (length <= 0) {
            return std::nullopt;
        }
        return std::string(target.data(), static_cast<std::size_t>(length));
    }

    [[nodiscard]] std::optional<std::vector<std::string>> names() const override {
        std::vector<std::string> found;
        FileDescriptor listing(::openat(base_->get(), (prefix_ + '.').c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        if (!listing) {
            return last_failure() == Failure::denied ? std::nullopt : std::optional(found);
        }
        // readdir would add three system calls to the four that a folder takes.
        std::array<dirent64, 32> buffer;
        for (ssize_t bytes = 0; (bytes = ::getdents64(listing.get(), buffer.data(), sizeof buffer)) > 0;) {
            const char* const start = reinterpret_cast<const char*>(buffer.data());
            for (const char* at = start; at < start + bytes; at += reinterpret_cast<const dirent64*>(at)->d_reclen) {
                if (const std::string_view name = at + offsetof(dirent64, d_name); name != "." && name != "..") {
                    found.emplace_back(name);
                    if (reinterpret_cast<const dirent64*>(at)->d_type == DT_DIR) {
                        known_folders_.emplace(name);
                    }
                }
            }
        }
        // It is open now, which shortens the paths of what is read next.
        base_ = std::make_shared<FileDescriptor>(std::move(listing));
        prefix_.clear();
        return found;
    }

private:
    /// Relative to `base_`, which this may change.
    [[nodiscard]] std::string path_to(const std::string& name) const {
        constexpr unsigned uses_worth_opening = 6;
        if (!prefix_.empty() && (++uses_ == uses_worth_opening || prefix_.size() > NAME_MAX)) {
            if (FileDescriptor own(::openat(base_->get(), prefix_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)); own) {
                base_ = std::make_shared<FileDescriptor>(std::move(own));
                prefix_.clear();
            }
        }
        return prefix_ + name;
    }

    mutable std::shared_ptr<const FileDescriptor> base_;
    /// Empty, or ending in a slash.
    mutable std::string prefix_;
    mutable unsigned uses_ = 0;
    /// The entries that a listing showed to be folders.
    mutable std::set<std::string> known_folders_;
};

}  // namespace

std::unique_ptr<Folder> open_disk_folder(const std::filesystem::path& path) {
    const int opened = ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (opened < 0) {
        const std::string cause = std::generic_category().message(errno);
        throw Error(ErrorCode::io, {.file = path.string()}, cause);
    }
    return std::make_unique<DiskFolder>(std::make_shared<FileDescriptor>(opened), "");
}

}  // namespace topofile::sysfs
