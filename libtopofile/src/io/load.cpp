#include <fmt/format.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>
#include <topofile/capture.hpp>
#include <topofile/io.hpp>

#include "base/archive.hpp"
#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "capture/from_archive.hpp"
#include "format/hwloc/hwloc_xml.hpp"
#include "format/nccl/nccl_xml.hpp"
#include "format/own_json.hpp"
#include "format/own_xml.hpp"
#include "format/synthetic.hpp"
#include "format/xml_document.hpp"
#include "io/recognize.hpp"

namespace topofile {
namespace {

/// RapidJSON tells UTF-8, UTF-16 and UTF-32 apart, with or without a byte-order mark.
std::string to_utf8(std::string bytes, const std::string& name) {
    rapidjson::MemoryStream memory(bytes.data(), bytes.size());
    rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> input(memory);
    if (input.GetType() == rapidjson::kUTF8) {
        return std::move(bytes.erase(0, input.HasBOM() ? 3 : 0));
    }
    rapidjson::StringBuffer text;
    while (input.Peek() != 0) {
        if (!rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(input, text)) {
            throw Error(ErrorCode::bad_syntax, {name}, "this is not a topology file, nor any text");
        }
    }
    return {text.GetString(), text.GetSize()};
}

Topology read_topology(std::string_view text, Problems& problems) {
    if (recognize(text, problems) == Syntax::json) {
        return read_own_json(text, problems);
    }
    const XmlDocument document(text, problems);
    const std::string_view root = document.root().name();
    if (root == "topofile") {
        return read_own_xml(document, problems);
    }
    if (root == "topology") {
        return read_hwloc_xml(document, problems);
    }
    if (root == "system") {
        return read_nccl_xml(document, problems);
    }
    problems.fail(ErrorCode::bad_syntax, XmlDocument::offset_of(document.root()),
                  fmt::format("this is XML, but no topology: its root is {}", in_quotes(root)));
}

std::string text_of(std::string bytes, const std::string& name) {
    return to_utf8(compression_of(bytes) ? decompress(bytes, name, limits::file_bytes) : std::move(bytes), name);
}

std::string display_name(const std::string& input) { return input == "-" ? "standard input" : input; }

/// For `live` and for a folder.
std::optional<Topology> capture_if_sysfs(const std::string& input, Diagnostics& warnings) {
    if (input == "live") {
        return capture({}, warnings);
    }
    std::error_code absent;
    if (input != "-" && std::filesystem::is_directory(input, absent)) {
        return capture({.root = input}, warnings);
    }
    return std::nullopt;
}

}  // namespace

Topology parse(std::string bytes, const std::string& name, Diagnostics& warnings) {
    if (is_tar(bytes, name)) {
        return capture_archive(bytes, name, warnings);
    }
    const std::string text = text_of(std::move(bytes), name);
    Problems problems(name, text);
    Topology topology = read_topology(text, problems);
    problems.settle(warnings);
    return topology;
}

Topology load(const std::string& input, Diagnostics& warnings) {
    if (std::optional<Topology> captured = capture_if_sysfs(input, warnings)) {
        return std::move(*captured);
    }
    if (constexpr std::string_view prefix = "synthetic:"; input.starts_with(prefix)) {
        const std::string_view description = std::string_view(input).substr(prefix.size());
        Problems problems("synthetic", description);
        Topology topology = read_synthetic(description, problems);
        problems.settle(warnings);
        return topology;
    }
    return parse(read_file(input, limits::file_bytes), display_name(input), warnings);
}

std::optional<Format> format_of(const std::filesystem::path& file) {
    if (std::error_code absent; !std::filesystem::is_regular_file(file, absent)) {
        return std::nullopt;
    }
    std::string bytes = read_file(file, limits::file_bytes);
    if (is_tar(bytes, file)) {
        return std::nullopt;
    }
    const std::string text = text_of(std::move(bytes), file);
    Problems problems(file, text);
    if (recognize(text, problems) == Syntax::json) {
        return Format::json;
    }
    const XmlDocument document(text, problems);
    const std::string_view root = document.root().name();
    if (root == "topology") {
        return document.root().attribute("version").as_int() >= 3 ? Format::hwloc3 : Format::hwloc2;
    }
    return root == "system" ? Format::nccl : Format::xml;
}

std::string read_file_text(const std::filesystem::path& file) {
    return to_utf8(read_file(file, limits::file_bytes), display_name(file));
}

Diagnostics validate(const std::string& input) {
    const std::string name = display_name(input);
    Diagnostics warnings;
    if (capture_if_sysfs(input, warnings)) {
        return warnings;
    }
    std::string bytes = read_file(input, limits::file_bytes);
    if (is_tar(bytes, name)) {
        std::ignore = capture_archive(bytes, name, warnings);
        return warnings;
    }
    const std::string text = text_of(std::move(bytes), name);
    Problems problems(name, text);
    try {
        read_topology(text, problems);
    } catch (const Error& error) {
        Diagnostics found = problems.all();
        found.push_back({Severity::error, error.where(), error.message()});
        return found;
    }
    return problems.all();
}

}  // namespace topofile
