#pragma once
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <sys/stat.h>

#include "base/file.hpp"

namespace topofile {

/// A file beside a target, which vanishes unless it takes the target's place. While it has a name of its own, this
/// thread's signals wait. What fails leaves the cause in `errno`.
class Replacement {
public:
    /// When it gets a name. Without one, not even SIGKILL leaves it behind.
    enum class Naming : std::uint8_t { first, last };

    Replacement(std::filesystem::path target, Naming naming);
    Replacement(const Replacement&) = delete;
    Replacement& operator=(const Replacement&) = delete;
    ~Replacement();

    /// Negative if it could not be made.
    [[nodiscard]] int descriptor() const { return file_.get(); }
    /// Gives it the target's owner, group, mode and extended attributes, as far as this user may, and syncs it.
    [[nodiscard]] bool finish() const;
    [[nodiscard]] bool take_place();

private:
    /// Offers names to `create` until one is free.
    bool take_name(const std::function<bool(const char*)>& create);

    std::filesystem::path target_;
    std::filesystem::path folder_;
    std::optional<struct stat> old_;
    /// Empty while it has none.
    std::filesystem::path name_;
    FileDescriptor file_;
    std::optional<sigset_t> signals_before_;
};

}  // namespace topofile
