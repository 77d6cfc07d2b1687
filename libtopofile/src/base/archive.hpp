#pragma once
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

/// Tar and compression. libarchive is loaded on first use; where it is absent, as in the static program, the functions
/// that need it throw Error.
namespace topofile {

enum class Compression : std::uint8_t { gzip, bzip2, xz, zstd };

/// Told by the leading bytes.
[[nodiscard]] std::optional<Compression> compression_of(std::string_view bytes);
/// Told by the last extension.
[[nodiscard]] std::optional<Compression> compression_for(const std::filesystem::path& file);
/// True for a tar archive, plain or compressed.
[[nodiscard]] bool is_tar(std::string_view bytes, const std::string& name);

/// `name` stands for the input in messages. Throws Error if the data is damaged or unpacks to more than `limit`.
[[nodiscard]] std::string decompress(std::string_view bytes, const std::string& name, std::size_t limit);
/// The same bytes always give the same result.
[[nodiscard]] std::string compress(std::string_view bytes, Compression compression);

struct TarMember {
    enum class Type : std::uint8_t { file, folder, symlink, hardlink };
    Type type = Type::file;
    std::string path;
    /// A file's bytes, or a link's target.
    std::string content;
};

struct TarLimits {
    std::size_t member_bytes = 0;
    std::size_t total_bytes = 0;
    std::size_t members = 0;
};

/// Hands over the members of a tar archive, plain or compressed, one at a time. Devices and pipes are skipped.
/// Throws Error if the archive is damaged or past a limit.
void read_tar(std::string_view bytes, const std::string& name, const TarLimits& limits,
              const std::function<void(TarMember&&)>& visit);
/// The same, streaming from disk.
void read_tar_file(const std::filesystem::path& file, const TarLimits& limits,
                   const std::function<void(TarMember&&)>& visit);

}  // namespace topofile
