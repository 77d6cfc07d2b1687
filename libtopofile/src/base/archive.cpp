#include "base/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <array>
#include <fmt/format.h>
#include <memory>
#include <topofile/diagnostics.hpp>

#include "base/lists.hpp"
#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace topofile {
namespace {

using namespace std::string_view_literals;

struct LibArchive {
    SharedLibrary library{"libarchive.so.13", "an archive or a compressed file"};
#define FUNCTION(name) TOPOFILE_IMPORT(library, name);
#include "base/archive_functions.def"
#undef FUNCTION
};

const LibArchive& lib() {
    static const LibArchive loaded;
    return loaded;
}

struct Codec {
    Compression compression;
    const char* name;
    std::string_view extension;
    std::string_view magic;
};

constexpr std::array codecs{
    Codec{Compression::gzip, "gzip", ".gz", "\x1f\x8b"},
    Codec{Compression::bzip2, "bzip2", ".bz2", "BZh"},
    Codec{Compression::xz, "xz", ".xz", "\xfd\x37zXZ\0"sv},
    Codec{Compression::zstd, "zstd", ".zst", "\x28\xb5\x2f\xfd"},
};

constexpr std::size_t chunk_bytes = 64 << 10;
using Handle = std::unique_ptr<archive, int (*)(archive*)>;

class Reader {
public:
    enum class Layout : std::uint8_t { tar, raw };

    Reader(Layout layout, std::string name) : name_(std::move(name)) {
        lib().archive_read_support_filter_gzip(get());
        lib().archive_read_support_filter_bzip2(get());
        lib().archive_read_support_filter_xz(get());
        lib().archive_read_support_filter_zstd(get());
        if (layout == Layout::tar) {
            lib().archive_read_support_format_tar(get());
        } else {
            lib().archive_read_support_format_raw(get());
            lib().archive_read_support_format_empty(get());
        }
    }

    void open(std::string_view bytes) { check(lib().archive_read_open_memory(get(), bytes.data(), bytes.size())); }
    void open_file() { check(lib().archive_read_open_filename(get(), name_.c_str(), chunk_bytes)); }

    /// Null at the end.
    archive_entry* next() {
        archive_entry* entry = nullptr;
        const int status = lib().archive_read_next_header(get(), &entry);
        check(status);
        return status == ARCHIVE_EOF ? nullptr : entry;
    }

    /// The current member's bytes, or the first `most` of them.
    std::string content(std::size_t most) {
        std::string bytes;
        while (bytes.size() < most) {
            const auto got = lib().archive_read_data(get(), chunk_->data(), std::min(chunk_bytes, most - bytes.size()));
            if (got < 0) {
                fail();
            }
            if (got == 0) {
                break;
            }
            bytes.append(chunk_->data(), static_cast<std::size_t>(got));
        }
        return bytes;
    }

    [[noreturn]] void refuse(std::string_view what, const std::string& limit) const {
        throw Error(ErrorCode::limit, {name_}, fmt::format("{} more than the limit of {}", what, limit));
    }

private:
    [[nodiscard]] archive* get() const { return handle_.get(); }

    /// A warning is about a name that the locale cannot show; its bytes are still there.
    void check(int status) const {
        if (status < ARCHIVE_OK && status != ARCHIVE_WARN) {
            fail();
        }
    }

    [[noreturn]] void fail() const {
        const char* const cause = lib().archive_error_string(get());
        throw Error(ErrorCode::bad_syntax, {name_},
                    fmt::format("cannot unpack, as it is damaged or cut off{}{}", cause != nullptr ? ": " : "",
                                cause != nullptr ? cause : ""));
    }

    std::string name_;
    Handle handle_{lib().archive_read_new(), lib().archive_free};
    std::unique_ptr<std::array<char, chunk_bytes>> chunk_ = std::make_unique<std::array<char, chunk_bytes>>();
};

std::string unpack(std::string_view bytes, const std::string& name, std::size_t most) {
    Reader reader(Reader::Layout::raw, name);
    reader.open(bytes);
    return reader.next() != nullptr ? reader.content(most) : "";
}

std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

void read_members(Reader& reader, const TarLimits& limits, const std::function<void(TarMember&&)>& visit) {
    std::size_t members = 0;
    std::size_t total = 0;
    while (archive_entry* const entry = reader.next()) {
        TarMember member{.path = text_or_empty(lib().archive_entry_pathname(entry))};
        const auto type = lib().archive_entry_filetype(entry);
        // Read even what is not kept, since skipping it would unpack it with no limit.
        member.content = reader.content(limits.member_bytes + 1);
        if (member.content.size() > limits.member_bytes) {
            reader.refuse(fmt::format("{} unpacks to", in_quotes(member.path)), format_bytes(limits.member_bytes));
        }
        total += member.content.size();
        const char* const original = lib().archive_entry_hardlink(entry);
        if (original != nullptr || type == AE_IFLNK) {
            member.type = original != nullptr ? TarMember::Type::hardlink : TarMember::Type::symlink;
            member.content = text_or_empty(original != nullptr ? original : lib().archive_entry_symlink(entry));
            total += member.content.size();
        } else if (type == AE_IFDIR) {
            member.type = TarMember::Type::folder;
        }
        total += member.path.size();
        if (total > limits.total_bytes) {
            reader.refuse("unpacks to", format_bytes(limits.total_bytes));
        }
        if (++members > limits.members) {
            reader.refuse("holds", count_of(limits.members, "member"));
        }
        if (member.type != TarMember::Type::file || type == AE_IFREG) {
            visit(std::move(member));
        }
    }
}

la_ssize_t append_to_string(archive* /*writer*/, void* out, const void* bytes, std::size_t size) {
    static_cast<std::string*>(out)->append(static_cast<const char*>(bytes), size);
    return static_cast<la_ssize_t>(size);
}

}  // namespace

std::optional<Compression> compression_of(std::string_view bytes) {
    const Codec* const codec = row_where(codecs, [&](const Codec& one) { return bytes.starts_with(one.magic); });
    return codec != nullptr ? std::optional(codec->compression) : std::nullopt;
}

std::optional<Compression> compression_for(const std::filesystem::path& file) {
    const std::string extension = to_lower(file.extension().native());
    const Codec* const codec = row_with(codecs, &Codec::extension, extension == ".tgz" ? ".gz" : extension);
    return codec != nullptr ? std::optional(codec->compression) : std::nullopt;
}

bool is_tar(std::string_view bytes, const std::string& name) {
    constexpr std::size_t header_bytes = 512;
    constexpr std::size_t magic_at = 257;
    const std::string header =
        compression_of(bytes) ? unpack(bytes, name, header_bytes) : std::string(bytes.substr(0, header_bytes));
    if (header.size() < header_bytes) {
        return false;
    }
    const std::string_view magic = std::string_view(header).substr(magic_at);
    return magic.starts_with("ustar\0"sv) || magic.starts_with("ustar  \0"sv);
}

std::string decompress(std::string_view bytes, const std::string& name, std::size_t limit) {
    std::string plain = unpack(bytes, name, limit + 1);
    if (plain.size() > limit) {
        throw Error(ErrorCode::limit, {name}, fmt::format("unpacks to more than the limit of {}", format_bytes(limit)));
    }
    return plain;
}

std::string compress(std::string_view bytes, Compression compression) {
    std::string packed;
    const Handle handle(lib().archive_write_new(), lib().archive_free);
    archive* const writer = handle.get();
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(lib().archive_entry_new(),
                                                                         lib().archive_entry_free);
    lib().archive_entry_set_filetype(entry.get(), AE_IFREG);
    const bool done = lib().archive_write_add_filter_by_name(
                          writer, codecs.at(static_cast<std::size_t>(compression)).name) == ARCHIVE_OK &&
                      (compression != Compression::gzip ||
                       lib().archive_write_set_options(writer, "gzip:!timestamp") == ARCHIVE_OK) &&
                      lib().archive_write_set_format_raw(writer) == ARCHIVE_OK &&
                      lib().archive_write_set_bytes_in_last_block(writer, 1) == ARCHIVE_OK &&
                      lib().archive_write_open(writer, &packed, nullptr, append_to_string, nullptr) == ARCHIVE_OK &&
                      lib().archive_write_header(writer, entry.get()) == ARCHIVE_OK &&
                      lib().archive_write_data(writer, bytes.data(), bytes.size()) >= 0 &&
                      lib().archive_write_close(writer) == ARCHIVE_OK;
    if (!done) {
        throw Error(ErrorCode::io,
                    fmt::format("cannot compress: {}", text_or_empty(lib().archive_error_string(writer))));
    }
    return packed;
}

void read_tar(std::string_view bytes, const std::string& name, const TarLimits& limits,
              const std::function<void(TarMember&&)>& visit) {
    Reader reader(Reader::Layout::tar, name);
    reader.open(bytes);
    read_members(reader, limits, visit);
}

void read_tar_file(const std::filesystem::path& file, const TarLimits& limits,
                   const std::function<void(TarMember&&)>& visit) {
    Reader reader(Reader::Layout::tar, file);
    reader.open_file();
    read_members(reader, limits, visit);
}

}  // namespace topofile
