#include <cstdint>
#include <fcntl.h>
#include <string>
#include <topofile/capture.hpp>
#include <topofile/io.hpp>
#include <unistd.h>

#include "base/archive.hpp"
#include "base/encoding.hpp"
#include "base/file.hpp"
#include "base/limits.hpp"
#include "capture/inputs.hpp"
#include "format/hwloc/hwloc_xml.hpp"
#include "format/nccl/nccl_xml.hpp"
#include "format/own_format.hpp"
#include "format/sibling_reader.hpp"
#include "format/synthetic.hpp"
#include "format/xml_document.hpp"
#include "io/recognize.hpp"

namespace topofile {
namespace {

/// An input that is opened, but not yet understood.
struct Source {
    enum class Type : std::uint8_t { sysfs, archive, synthetic, text };

    Type type = Type::text;
    /// What messages call it.
    std::string name;
    /// The root to capture, an archive's bytes, a synthetic description, or a file's text as UTF-8.
    std::string content;
};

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

Source source_of_bytes(std::string bytes, const std::string& name) {
    if (is_tar(bytes, name)) {
        return {.type = Source::Type::archive, .name = name, .content = std::move(bytes)};
    }
    if (compression_of(bytes)) {
        bytes = decompress(bytes, name, limits::file_bytes);
    }
    return {.type = Source::Type::text, .name = name, .content = to_utf8(std::move(bytes), name)};
}

/// Takes all that `load` takes. Throws Error if it cannot be read or unpacked.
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

Topology read_text(std::string_view text, Problems& problems) {
    if (recognize_syntax(text, problems) == Syntax::json) {
        return read_own_json(text, problems);
    }
    const XmlDocument document(text, problems);
    switch (recognize_format(document, problems)) {
        case Format::xml:
            return read_own_xml(document, problems);
        case Format::nccl:
            return read_nccl_xml(document, problems);
        default:
            return read_hwloc_xml(document, problems);
    }
}

/// A capture's troubles are `warnings`; a file's are `problems`.
Topology read_source(const Source& source, Problems& problems, Diagnostics& warnings, CaptureOptions options = {}) {
    try {
        switch (source.type) {
            case Source::Type::sysfs:
                options.root = source.content;
                return capture(options, warnings);
            case Source::Type::archive:
                return capture_archive(source.content, source.name, warnings, nullptr, options);
            case Source::Type::synthetic:
                return read_synthetic(source.content, problems);
            default:
                const auto reported = is_topology_text(source.content)
                                          ? std::nullopt
                                          : capture_text(source.content, source.name, warnings);
                return reported ? *reported : read_text(source.content, problems);
        }
    } catch (const Error& error) {
        // The builder's refusals name no file.
        throw error.where().file.empty() ? Error(error.code(), {source.name}, error.message()) : error;
    }
}

Topology load_source(const Source& source, Diagnostics& warnings, const CaptureOptions& options = {}) {
    Problems problems(source.name, source.content);
    Topology topology = read_source(source, problems, warnings, options);
    problems.settle(warnings);
    return topology;
}

/// The error is a verdict on the input, as opposed to a failure to reach one.
bool is_finding(const Error& error) {
    return error.code() == ErrorCode::bad_syntax || error.code() == ErrorCode::bad_value;
}

}  // namespace

Topology parse(std::string bytes, const std::string& name, Diagnostics& warnings) {
    return load_source(source_of_bytes(std::move(bytes), name), warnings);
}

Topology load(const std::string& input, Diagnostics& warnings) { return load_source(open_source(input), warnings); }

std::vector<Topology> load_all(std::span<const std::string> inputs, Diagnostics& warnings) {
    SiblingReader siblings;
    std::vector<Topology> topologies;
    for (const std::string& input : inputs) {
        const Source source = open_source(input);
        Diagnostics unplaced;
        const auto quick = source.type == Source::Type::text ? siblings.read(source.content, unplaced) : std::nullopt;
        topologies.push_back(quick && unplaced.empty() ? *quick : load_source(source, warnings));
    }
    return topologies;
}

Topology abi2::load_with(const std::string& input, const CaptureOptions& options, Diagnostics& warnings) {
    return load_source(open_source(input), warnings, options);
}

Topology with_report(const Topology& topology, const std::string& report, Diagnostics& warnings) {
    const Source source = open_source(report);
    std::optional<Topology> merged;
    if (source.type == Source::Type::text && !is_topology_text(source.content)) {
        merged = capture_text(source.content, source.name, warnings, &topology);
    } else if (source.type == Source::Type::archive) {
        merged = capture_archive(source.content, source.name, warnings, &topology);
    } else if (source.type == Source::Type::sysfs && !source.content.empty()) {
        merged = capture_path(source.content, warnings, &topology);
    }
    if (!merged) {
        refuse_as_no_report(source.name);
    }
    return *merged;
}

std::string read_file_text(const std::filesystem::path& file) {
    return to_utf8(read_file(file, limits::file_bytes), display_name(file));
}

std::optional<Format> format_of(const std::string& input) {
    if (input == "-") {
        return std::nullopt;
    }
    const Source source = open_source(input);
    if (source.type != Source::Type::text ||
        (!is_topology_text(source.content) && holds_reports(source.content, source.name))) {
        return std::nullopt;
    }
    Problems problems(source.name, source.content);
    if (recognize_syntax(source.content, problems) == Syntax::json) {
        return Format::json;
    }
    return recognize_format(XmlDocument(source.content, problems), problems);
}

Diagnostics validate(const std::string& input) {
    Source source;
    std::optional<Problems> problems;
    Diagnostics last;
    try {
        source = open_source(input);
        read_source(source, problems.emplace(source.name, source.content), last);
    } catch (const Error& error) {
        if (!is_finding(error)) {
            throw;
        }
        last.push_back({.severity = Severity::error, .where = error.where(), .message = error.message()});
    }
    Diagnostics found = problems ? problems->all() : Diagnostics();
    found.insert(found.end(), last.begin(), last.end());
    return found;
}

}  // namespace topofile
