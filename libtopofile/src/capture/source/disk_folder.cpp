#include <array>
#include <cerrno>
#include <climits>
#include <dirent.h>
#include <fcntl.h>
#include <system_error>
#include <topofile/diagnostics.hpp>
#include <unistd.h>

#include "base/file.hpp"
#include "capture/source/folder.hpp"

namespace topofile::sysfs {
namespace {

constexpr int folder_flags = O_PATH | O_DIRECTORY | O_CLOEXEC;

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

class DiskFolder final : public Folder {
public:
    explicit DiskFolder(int descriptor) : descriptor_(descriptor) {}

    [[nodiscard]] Opened<Folder> folder(const std::string& name) const override {
        return open<Folder, DiskFolder>(name, folder_flags);
    }

    [[nodiscard]] Opened<File> file(const std::string& name) const override {
        // Without O_NONBLOCK, a pipe in a copied tree would hang the capture.
        return open<File, DiskFile>(name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    }

    [[nodiscard]] std::optional<std::string> link_target(const std::string& name) const override {
        std::array<char, PATH_MAX> target;
        const ssize_t length = ::readlinkat(descriptor_.get(), name.c_str(), target.data(), target.size());
        if (length <= 0) {
            return std::nullopt;
        }
        return std::string(target.data(), static_cast<std::size_t>(length));
    }

    [[nodiscard]] std::optional<std::vector<std::string>> names() const override {
        std::vector<std::string> found;
        const FileDescriptor listing(::openat(descriptor_.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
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
                }
            }
        }
        return found;
    }

private:
    template <class Interface, class Disk>
    [[nodiscard]] Opened<Interface> open(const std::string& name, int flags) const {
        const int opened = ::openat(descriptor_.get(), name.c_str(), flags | O_NOFOLLOW);
        if (opened < 0) {
            return {.failure = last_failure()};
        }
        return {.handle = std::make_unique<Disk>(opened)};
    }

    FileDescriptor descriptor_;
};

}  // namespace

std::unique_ptr<Folder> open_disk_folder(const std::filesystem::path& path) {
    const int opened = ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (opened < 0) {
        const std::string cause = std::generic_category().message(errno);
        throw Error(ErrorCode::io, {.file = path.string()}, cause);
    }
    return std::make_unique<DiskFolder>(opened);
}

}  // namespace topofile::sysfs
