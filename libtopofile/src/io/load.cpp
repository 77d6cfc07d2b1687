#include <topofile/capture.hpp>
#include <topofile/io.hpp>

#include "capture/from_archive.hpp"
#include "format/hwloc/hwloc_xml.hpp"
#include "format/nccl/nccl_xml.hpp"
#include "format/own_json.hpp"
#include "format/own_xml.hpp"
#include "format/synthetic.hpp"
#include "format/xml_document.hpp"
#include "io/recognize.hpp"
#include "io/source.hpp"

namespace topofile {
namespace {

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
Topology read_source(const Source& source, Problems& problems, Diagnostics& warnings) {
    try {
        switch (source.type) {
            case Source::Type::sysfs:
                return capture({.root = source.content}, warnings);
            case Source::Type::archive:
                return capture_archive(source.content, source.name, warnings);
            case Source::Type::synthetic:
                return read_synthetic(source.content, problems);
            default:
                return read_text(source.content, problems);
        }
    } catch (const Error& error) {
        // The builder's refusals name no file.
        throw error.where().file.empty() ? Error(error.code(), {source.name}, error.message()) : error;
    }
}

Topology load_source(const Source& source, Diagnostics& warnings) {
    Problems problems(source.name, source.content);
    Topology topology = read_source(source, problems, warnings);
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

std::optional<Format> format_of(const std::string& input) {
    if (input == "-") {
        return std::nullopt;
    }
    const Source source = open_source(input);
    if (source.type != Source::Type::text) {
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
