#include "format/own_format.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/text.hpp"

namespace topofile {
namespace {

/// What both XML and JSON can hold as a name.
bool is_plain_name(std::string_view name) {
    const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
    return !name.empty() && is_letter(name.front()) && std::ranges::all_of(name, [&](char c) {
        return is_letter(c) || (c >= '0' && c <= '9') || c == '-' || c == '.' || c == ':';
    });
}

template <class Table>
std::string suggestion(std::string_view name, const Table& table, std::size_t unknown_count) {
    // Looking is slow, and a file with this many unknown names has no mere typing errors.
    constexpr std::size_t most_suggestions = 100;
    std::vector<std::string_view> known;
    if (unknown_count <= most_suggestions) {
        std::ranges::transform(table, std::back_inserter(known), &Table::value_type::name);
    }
    return did_you_mean(name, known);
}

}  // namespace

OwnFormatReader::OwnFormatReader(std::string_view version, Offset at, Problems& problems)
    : problems_(problems), version_(trim(version)), version_at_(at) {
    const std::size_t dot = version_.find('.');
    const auto major = parse_unsigned(std::string_view(version_).substr(0, dot));
    const auto minor =
        dot != std::string::npos ? parse_unsigned(std::string_view(version_).substr(dot + 1)) : std::nullopt;
    if (!major || !minor || *major == 0 || *minor > UINT16_MAX) {
        problems.fail(ErrorCode::bad_value, at,
                      fmt::format("version: expected a format version such as {}.{}, found {}", format_major,
                                  format_minor, in_quotes(version)));
    }
    if (*major > format_major) {
        problems.fail(
            ErrorCode::too_new, at,
            fmt::format("the file has format version {}, but this topofile reads format {}.{}; upgrade topofile",
                        version_, format_major, format_minor));
    }
    newer_ = *minor > format_minor;
    builder_.set_minor_version(std::max(static_cast<unsigned>(*minor), format_minor));
}

ObjectBuilder OwnFormatReader::add(ObjectBuilder parent, std::string_view name, Offset at) {
    const auto kind = kind_named(name);
    const ObjectBuilder object = parent.add(kind.value_or(Kind::unknown), at);
    if (!kind) {
        ++unknown_count_;
        object.name_element(name);
        if (!is_plain_name(name)) {
            problems_.bad_value(at, fmt::format("{} cannot be the name of an element", in_quotes(name)));
        } else if (!newer_) {
            problems_.contradiction(at, fmt::format("format {} has no element {}{}", version_, in_quotes(name),
                                                    suggestion(name, kind_table(), unknown_count_)));
        }
    }
    return object;
}

void OwnFormatReader::set(ObjectBuilder object, std::string_view name, std::string_view text, Offset at,
                          bool raw_json) {
    const AttributeSpec* const spec = attribute_named(name);
    const bool known = object.kind() != Kind::unknown;
    if (spec != nullptr && spec->on.contains(object.kind()) && (known || parse_value(*spec, text))) {
        object.set_parsed(*spec, text, at, problems_);
        return;
    }
    if (!is_plain_name(name) || name == "kind" || name == "children") {
        problems_.bad_value(at, fmt::format("{} cannot be the name of an attribute", in_quotes(name)));
        return;
    }
    object.keep({std::string(name), std::string(text), raw_json});
    unknown_count_ += known ? 1 : 0;
    if (known && !newer_) {
        problems_.contradiction(
            at, fmt::format("{} has no attribute {}{}", to_string(object.kind()), in_quotes(name),
                            spec != nullptr ? "" : suggestion(name, attribute_table(), unknown_count_)));
    }
}

Topology OwnFormatReader::finish() && {
    if (newer_ && unknown_count_ > 0) {
        problems_.warn(version_at_,
                       fmt::format("format {} is newer than this topofile's {}.{}: {} kept, but not understood",
                                   version_, format_major, format_minor,
                                   count_of(unknown_count_, "element or attribute is", "elements or attributes are")));
    }
    return std::move(builder_).build(problems_);
}

std::string version_of(const Topology& topology) {
    return fmt::format("{}.{}", format_major, minor_version_of(topology));
}

}  // namespace topofile
