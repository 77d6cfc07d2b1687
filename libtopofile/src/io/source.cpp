#include "io/source.hpp"

#include <fcntl.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <topofile/io.hpp>
#include <unistd.h>

#include "base/archive.hpp"
#include "base/file.hpp"
#include "base/limits.hpp"

namespace topofile {
namespace {

/// An output stream for RapidJSON.
struct StringSink {
    using Ch = char;
    void Put(char byte) { bytes += byte; }
    std::string bytes;
};

/// RapidJSON tells UTF-8, UTF-16 and UTF-32 apart, with or without a byte-order mark.
std::string to_utf8(std::string bytes, const std::string& name) {
    rapidjson::MemoryStream memory(bytes.data(), bytes.size());
    rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> input(memory);
    if (input.GetType() == rapidjson::kUTF8) {
        return std::move(bytes.erase(0, input.HasBOM() ? 3 : 0));
    }
    StringSink text;
    while (input.Peek() != 0) {
        if (!rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(input, text)) {
            throw Error(ErrorCode::bad_syntax, {name}, "this is binary data, or text that is damaged");
        }
    }
    return std::move(text.bytes);
}

std::string display_name(const std::string& input) { return input == "-" ? "standard input" : input; }

/// An archive may be larger than a topology file, as it is streamed from disk.
bool is_large_archive(const std::string& file) {
    std::error_code no_file;
    if (std::filesystem::file_size(file, no_file) <= limits::file_bytes || no_file) {
        return false;
    }
    // Enough for bzip2's first block.
    std::string head(std::size_t{1} << 20, '\0');
    const FileDescriptor input(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
    return input && ::read(input.get(), head.data(), head.size()) > 0 && is_tar(head, file);
}

}  // namespace

Source open_source(const std::string& input) {
    if (input == "live") {
        return {.type = Source::Type::sysfs, .name = input};
    }
    if (constexpr std::string_view prefix = "synthetic:"; input.starts_with(prefix)) {
        return {.type = Source::Type::synthetic, .name = "synthetic", .content = input.substr(prefix.size())};
    }
    std::error_code absent;
    if (input != "-" && (std::filesystem::is_directory(input, absent) || is_large_archive(input))) {
        return {.type = Source::Type::sysfs, .name = input, .content = input};
    }
    return source_of_bytes(read_file(input, limits::file_bytes), display_name(input));
}

Source source_of_bytes(std::string bytes, const std::string& name) {
    if (is_tar(bytes, name)) {
        return {.type = Source::Type::archive, .name = name, .content = std::move(bytes)};
    }
    if (compression_of(bytes)) {
        bytes = decompress(bytes, name, limits::file_bytes);
    }
    return {.type = Source::Type::text, .name = name, .content = to_utf8(std::move(bytes), name)};
}

std::string read_file_text(const std::filesystem::path& file) {
    return to_utf8(read_file(file, limits::file_bytes), display_name(file));
}

}  // namespace topofile
