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
        const int listing = ::openat(descriptor_.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (listing < 0) {
            return last_failure() == Failure::denied ? std::nullopt : std::optional(found);
        }
        DIR* const stream = ::fdopendir(listing);
        if (stream == nullptr) {
            ::close(listing);
            return found;
        }
        while (const dirent* const entry = ::readdir(stream)) {
            if (const std::string_view name = entry->d_name; name != "." && name != "..") {
                found.emplace_back(name);
            }
        }
        ::closedir(stream);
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
