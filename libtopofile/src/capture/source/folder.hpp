#pragma once
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

/// What a source of sysfs files must offer. Nothing here follows a link: `Reader` does that, inside the root.
namespace topofile::sysfs {

enum class Failure : std::uint8_t { missing, denied, maybe_link };

template <class T>
struct Opened {
    std::unique_ptr<T> handle;
    /// Why there is no handle.
    Failure failure = Failure::missing;
};

class File {
public:
    virtual ~File() = default;

    struct Read {
        std::size_t bytes = 0;
        std::optional<Failure> failure;
    };
    [[nodiscard]] virtual Read read(std::size_t offset, std::span<char> into) const = 0;
};

/// Each `name` is that of one entry: it holds no slash, and is not `..`.
class Folder {
public:
    virtual ~Folder() = default;

    [[nodiscard]] virtual Opened<Folder> folder(const std::string& name) const = 0;
    /// A folder that `folder` has given before, so it is known to be no link.
    [[nodiscard]] virtual std::unique_ptr<Folder> folder_again(const std::string& name) const {
        return folder(name).handle;
    }
    [[nodiscard]] virtual Opened<File> file(const std::string& name) const = 0;
    [[nodiscard]] virtual std::optional<std::string> link_target(const std::string& name) const = 0;
    /// In any order; nullopt if listing is denied.
    [[nodiscard]] virtual std::optional<std::vector<std::string>> names() const = 0;
};

/// Both folders as one. Where both have a file or a link, that of `upper` counts.
[[nodiscard]] std::unique_ptr<Folder> layered(std::unique_ptr<Folder> upper, std::unique_ptr<Folder> lower);

/// Throws Error if it cannot be opened.
[[nodiscard]] std::unique_ptr<Folder> open_disk_folder(const std::filesystem::path& path);

}  // namespace topofile::sysfs
