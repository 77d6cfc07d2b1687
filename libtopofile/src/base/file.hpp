#pragma once
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace topofile {

/// Owns a file descriptor; a negative one is none.
class FileDescriptor {
public:
    explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
    FileDescriptor(FileDescriptor&& other) noexcept;
    FileDescriptor& operator=(FileDescriptor&& other) noexcept;
    FileDescriptor(const FileDescriptor&) = delete;
    FileDescriptor& operator=(const FileDescriptor&) = delete;
    ~FileDescriptor();

    [[nodiscard]] int get() const { return descriptor_; }
    explicit operator bool() const { return descriptor_ >= 0; }
    /// Gives up ownership.
    [[nodiscard]] int release();

private:
    int descriptor_;
};

/// Reads a whole file, or standard input for `-`. Throws Error if it is unreadable or longer than `limit`.
[[nodiscard]] std::string read_file(const std::filesystem::path& file, std::size_t limit);

/// Replaces a file atomically and durably, following a link to it. It keeps its owner, group, mode and extended
/// attributes, as far as this user may set them. `-` is standard output, and a device or a pipe is written in place.
/// Throws Error, and then leaves the old file as it was.
void replace_file(const std::filesystem::path& file, std::string_view bytes);

}  // namespace topofile
