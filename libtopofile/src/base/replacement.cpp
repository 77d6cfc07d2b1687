#include "base/replacement.hpp"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utility>

#include "base/text.hpp"

namespace topofile {
namespace {

constexpr const char* access_list = "system.posix_acl_access";

/// These vouch for the old content.
bool is_tied_to_content(std::string_view attribute) {
    return attribute == "security.ima" || attribute == "security.evm" || attribute == "security.capability";
}

/// False if there is no room for one. What the user or the file system is not able to set is passed over.
bool copy_extended_attributes(const std::filesystem::path& from, int to) {
    // The folder may have handed down an access list that the old file did not have.
    ::fremovexattr(to, access_list);
    if (::listxattr(from.c_str(), nullptr, 0) <= 0) {
        return true;
    }
    std::string list(XATTR_LIST_MAX, '\0');
    list.resize(static_cast<std::size_t>(std::max<ssize_t>(::listxattr(from.c_str(), list.data(), list.size()), 0)));
    std::vector<std::string_view> names = split(list, '\0');
    // An access list may take away the right to set the others.
    std::ranges::partition(names, [](std::string_view name) { return !name.starts_with("system."); });
    std::string value(XATTR_SIZE_MAX, '\0');
    return std::ranges::all_of(names, [&](std::string_view listed) {
        const std::string name(listed);
        const ssize_t size =
            is_tied_to_content(name) ? -1 : ::getxattr(from.c_str(), name.c_str(), value.data(), value.size());
        return size < 0 || ::fsetxattr(to, name.c_str(), value.data(), static_cast<std::size_t>(size), 0) == 0 ||
               (errno != ENOSPC && errno != EDQUOT && errno != EIO);
    });
}

/// Only root may give a file away, but anybody may choose among their own groups.
bool copy_owner(const struct stat& from, int to) {
    return ::fchown(to, from.st_uid, from.st_gid) == 0 ||
           (errno != EDQUOT && (::fchown(to, static_cast<uid_t>(-1), from.st_gid) == 0 || errno != EDQUOT));
}

}  // namespace

Replacement::Replacement(std::filesystem::path target, Naming naming)
    : target_(std::move(target)), folder_(target_.has_parent_path() ? target_.parent_path() : ".") {
    if (struct stat status{}; ::stat(target_.c_str(), &status) == 0) {
        old_ = status;
    }
    // Nobody else may open it before it has the old file's rights. A new file has those that the umask leaves.
    const mode_t mode = old_ ? 0600 : 0666;
    if (naming == Naming::last) {
        file_ = FileDescriptor(::open(folder_.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode));
        return;
    }
    take_name([&](const char* name) {
        file_ = FileDescriptor(::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
        return static_cast<bool>(file_);
    });
}

Replacement::~Replacement() {
    if (!name_.empty()) {
        ::unlink(name_.c_str());
    }
    if (signals_before_) {
        ::pthread_sigmask(SIG_SETMASK, &*signals_before_, nullptr);
    }
}

bool Replacement::finish() const {
    if (old_) {
        if (!copy_owner(*old_, file_.get()) || !copy_extended_attributes(target_, file_.get())) {
            return false;
        }
        // Some file systems have no modes; the content matters more.
        ::fchmod(file_.get(), old_->st_mode & 0777);
    }
    // Otherwise a crash could keep the rename and lose the content. EINVAL is from a file system that cannot sync.
    return ::fsync(file_.get()) == 0 || errno == EINVAL;
}

bool Replacement::take_place() {
    const std::string open_file = fmt::format("/proc/self/fd/{}", file_.get());
    const auto link = [&](const char* name) {
        return ::linkat(AT_FDCWD, open_file.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    };
    // NFS may report a full disk only on close.
    if ((name_.empty() && !take_name(link)) || ::close(file_.release()) != 0 ||
        ::rename(name_.c_str(), target_.c_str()) != 0) {
        return false;
    }
    name_.clear();
    // This makes the rename last. It has happened either way, so there is no failure left to report.
    if (const FileDescriptor folder(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)); folder) {
        ::fsync(folder.get());
    }
    return true;
}

bool Replacement::take_name(const std::function<bool(const char*)>& create) {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &signals_before_.emplace());
    // Nodes that share the folder may have the same process id.
    for (unsigned attempt = 0; attempt == 0 || errno == EEXIST; ++attempt) {
        std::filesystem::path name = folder_ / fmt::format(".topofile-{}-{}.tmp", ::getpid(), attempt);
        if (create(name.c_str())) {
            name_ = std::move(name);
            return true;
        }
    }
    return false;
}

}  // namespace topofile
