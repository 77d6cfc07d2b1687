#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <topofile/cpu_set.hpp>
#include <vector>

#include "base/text.hpp"
#include "capture/source/reader.hpp"
#include "model/builder.hpp"

namespace topofile::sysfs {

/// Gives the copy of a file that goes into an anonymous snapshot, or nullopt to leave the file out.
using Scrub = std::optional<std::string> (*)(std::string_view content);
/// The `Scrub` of a file that is identifying as a whole.
[[nodiscard]] std::optional<std::string> leave_out(std::string_view content);

/// The little-endian number of `size` bytes at `offset`, or nullopt if `bytes` end before it does.
[[nodiscard]] inline std::optional<std::uint64_t> little_endian(std::string_view bytes, std::size_t offset,
                                                                std::size_t size) {
    if (offset + size > bytes.size()) {
        return std::nullopt;
    }
    std::uint64_t number = 0;
    while (size-- > 0) {
        number = number << 8 | static_cast<unsigned char>(bytes[offset + size]);
    }
    return number;
}

/// A binary file of which only some parts are read, because each byte costs a hardware access.
class SparseFile {
public:
    SparseFile(Reader& reader, OpenFile file) : reader_(&reader), file_(std::move(file)) {}

    /// Shorter than `size` at the end of what may be read. An anonymous snapshot gets zeros for an `identifying` part.
    [[nodiscard]] std::string read(std::size_t offset, std::size_t size, bool identifying = false) const;

private:
    Reader* reader_;
    OpenFile file_;
};

/// A cheap handle to a folder of the machine, which may be missing: then so is everything in it.
/// A file that is missing, unreadable or empty gives nullopt. A garbled one also gives a warning that names it.
class Dir {
public:
    struct Numbered {
        std::uint32_t number = 0;
        std::string name;
    };

    Dir() = default;
    explicit Dir(Reader& reader) : reader_(&reader), place_(&reader.root()) {}

    explicit operator bool() const { return place_ != nullptr; }
    friend bool operator==(const Dir&, const Dir&) = default;
    /// Follows links.
    [[nodiscard]] Dir operator/(std::string_view path) const;
    /// These three go by the real path, whichever links led here.
    [[nodiscard]] Dir parent() const;
    [[nodiscard]] std::string_view name() const;
    [[nodiscard]] std::string path() const;

    /// The names that start with `prefix`, sorted.
    [[nodiscard]] std::vector<std::string> names(std::string_view prefix = {}) const;
    /// The entries called `prefix` and a number up to `CpuSet::highest`, by rising number.
    [[nodiscard]] std::vector<Numbered> numbered(std::string_view prefix) const;
    /// The last part of a link's target, which need not exist.
    [[nodiscard]] std::optional<std::string> link_name(std::string_view link) const;

    /// A whole file, as it is.
    [[nodiscard]] std::optional<std::string> read_bytes(std::string_view file, Scrub scrub = nullptr) const;
    [[nodiscard]] std::optional<SparseFile> open_sparse(std::string_view file) const;
    /// True for a file that is there and gives an error, as when the kernel asks a device that does not answer.
    [[nodiscard]] bool fails_to_read(std::string_view file) const { return !read_bytes(file) && !names(file).empty(); }

    /// One sysfs attribute, trimmed.
    [[nodiscard]] std::optional<std::string> read_text(std::string_view file, Scrub scrub = nullptr) const;
    [[nodiscard]] std::optional<std::uint64_t> read_unsigned(std::string_view file,
                                                             std::uint64_t most = UINT64_MAX) const;
    [[nodiscard]] std::optional<std::int64_t> read_signed(std::string_view file) const;
    /// A number for which the kernel writes -1 when it does not know.
    [[nodiscard]] std::optional<std::uint64_t> read_id(std::string_view file) const;
    [[nodiscard]] std::optional<std::uint64_t> read_hex(std::string_view file, std::uint64_t most = UINT64_MAX) const;
    /// A blank line is the empty set.
    [[nodiscard]] std::optional<CpuSet> read_list(std::string_view file) const;
    /// The list, or where that fails, the mask.
    [[nodiscard]] std::optional<CpuSet> read_cpus(std::string_view list_file, std::string_view mask_file) const;

    /// The same, for the CPUs that share something with `cpu`. A set that lacks it is garbled, unless it is empty.
    [[nodiscard]] std::optional<CpuSet> read_siblings(std::string_view list_file, std::string_view mask_file,
                                                      std::uint32_t cpu) const;

    /// `parse` gives an optional; `expected` completes the warning "expected ...".
    template <class Parse>
    [[nodiscard]] auto read_as(std::string_view file, std::string_view expected, Parse parse) const {
        const std::optional<std::string> text = read_text(file);
        auto value = text ? parse(*text) : std::nullopt;
        if (text && !value) {
            warn_garbled(file, expected, *text);
        }
        return value;
    }

    /// Sets a text attribute from a file, which an anonymous snapshot omits if the table calls it identifying.
    void copy_text(std::string_view file, ObjectBuilder object, Key<std::string> key) const;

    void warn(std::string_view file, std::string message) const;
    void warn_garbled(std::string_view file, std::string_view expected, std::string_view found) const;

private:
    enum class Until : std::uint8_t { short_read, end_of_file };

    Dir(Reader* reader, Place* place) : reader_(reader), place_(place) {}
    [[nodiscard]] std::optional<std::string> read(std::string_view file, Until until, Scrub scrub) const;

    Reader* reader_ = nullptr;
    Place* place_ = nullptr;
};

}  // namespace topofile::sysfs
