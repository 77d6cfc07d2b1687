#include "format/own_format.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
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
    return unknown_count <= most_suggestions ? did_you_mean(name, mapped(table, &Table::value_type::name)) : "";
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
    minor_ = static_cast<unsigned>(*minor);
    builder_.set_minor_version(minor_);
}

ObjectBuilder OwnFormatReader::add(ObjectBuilder parent, std::string_view name, Offset at) {
    auto kind = kind_named(name);
    if (!kind) {
        kind = kind_named(to_lower(trim(name)));
    }
    if (kind && spec_of(*kind).since > minor_) {
        report_early("element", name, spec_of(*kind).since, at);
    }
    return kind ? parent.add(*kind, at) : add_unknown(parent, name, Side::in_machine, at);
}

ObjectBuilder OwnFormatReader::add_to_root(std::string_view name, Offset at) {
    if (name == "machine" || (kind_named(name) && !is_newer())) {
        problems_.bad_value(
            at, fmt::format("a file holds one machine and nothing beside it, but here is {}", in_quotes(name)));
        return add(builder_.machine(), name, at);
    }
    return add_unknown(builder_.machine(), name, Side::on_root, at);
}

ObjectBuilder OwnFormatReader::add_unknown(ObjectBuilder parent, std::string_view name, Side side, Offset at) {
    const ObjectBuilder object = parent.add(Kind::unknown, at);
    object.name_element(fmt::format("{}{}", side == Side::on_root ? root_mark : "", name));
    ++unknown_count_;
    if (!is_plain_name(name)) {
        problems_.bad_value(at, fmt::format("{} cannot be the name of an element", in_quotes(name)));
    } else if (!is_newer()) {
        problems_.contradiction(at, fmt::format("format {} has no element {}{}", version_, in_quotes(name),
                                                suggestion(name, kind_table(), unknown_count_)));
    }
    return object;
}

void OwnFormatReader::set(ObjectBuilder object, std::string_view name, std::string_view text, Offset at) {
    const AttributeSpec* const spec = attribute_named(name);
    if (spec != nullptr && spec->on.contains(object.kind()) &&
        (object.kind() != Kind::unknown || parse_value(*spec, text))) {
        object.set_parsed(*spec, text, at, problems_);
        if (spec->since > minor_) {
            report_early("attribute", name, spec->since, at);
        }
    } else {
        keep(object, {.name = std::string(name), .text = std::string(text)}, at);
    }
}

void OwnFormatReader::report_early(std::string_view what, std::string_view name, unsigned since, Offset at) {
    problems_.contradiction(at, fmt::format("format {} has no {} {}, which came with {}.{}", version_, what,
                                            in_quotes(name), format_major, since));
}

void OwnFormatReader::keep(ObjectBuilder object, Extra extra, Offset at) {
    // An unknown element was reported as a whole.
    const std::string_view owner = object.kind() == Kind::unknown ? "" : to_string(object.kind());
    if ((is_newer() && extra.name == content_name) || note_unknown(owner, extra.name, at)) {
        object.keep(std::move(extra));
    }
}

void OwnFormatReader::set_on_root(Extra extra, Offset at) {
    // These point an editor at the schema.
    if (extra.name == "$schema" || extra.name.starts_with("xmlns") || extra.name.starts_with("xsi:")) {
        return;
    }
    if (extra.name == "version" || extra.name == "topofile" || extra.name == "machine") {
        problems_.bad_value(at, fmt::format("{} cannot be the name of an attribute here", in_quotes(extra.name)));
    } else if (note_unknown("topofile", extra.name, at)) {
        extra.name.insert(0, root_mark);
        builder_.machine().keep(std::move(extra));
    }
}

bool OwnFormatReader::note_unknown(std::string_view owner, std::string_view name, Offset at) {
    if (!is_plain_name(name) || name == "kind" || name == "children") {
        problems_.bad_value(at, fmt::format("{} cannot be the name of an attribute", in_quotes(name)));
        return false;
    }
    unknown_count_ += owner.empty() ? 0 : 1;
    if (!owner.empty() && !is_newer()) {
        const bool misplaced = attribute_named(name) != nullptr;
        problems_.contradiction(at, fmt::format("{} has no attribute {}{}", owner, in_quotes(name),
                                                misplaced ? "" : suggestion(name, attribute_table(), unknown_count_)));
    }
    return true;
}

Topology OwnFormatReader::finish() && {
    if (is_newer() && unknown_count_ > 0) {
        problems_.warn(version_at_,
                       fmt::format("format {} is newer than this topofile's {}.{}: {} kept, but not understood",
                                   version_, format_major, format_minor,
                                   count_of(unknown_count_, "element or attribute is", "elements or attributes are")));
    }
    return std::move(builder_).build(problems_);
}

std::string version_of(const Topology& topology) {
    return fmt::format("{}.{}", format_major, minor_version_of(topology.machine()));
}

}  // namespace topofile
