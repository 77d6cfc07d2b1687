#include "diff/patch/listing.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/text.hpp"
#include "model/builder.hpp"
#include "model/sources.hpp"
#include "model/values.hpp"
#include "model/versions.hpp"

namespace topofile::patching {
namespace {

/// Each of the first is written as a backslash and the same place of the second.
constexpr std::string_view special = "\"\\\n\r\t";
constexpr std::string_view escapes = "\"\\nrt";

/// What stands before the quoted name of an attribute from a newer version, or of such an element.
constexpr char newer_text = '?';
constexpr char newer_json = '!';

std::string quoted_text(std::string_view text) {
    std::string out = "\"";
    for (const char letter : text) {
        if (const std::size_t place = special.find(letter); place != std::string_view::npos) {
            out += {'\\', escapes[place]};
        } else {
            out += letter;
        }
    }
    return out + '"';
}

/// Format 1.0's capture left the link of every sleeping device unread.
bool was_left_asleep(Object object, unsigned minor) {
    const auto is_note = [](Object child, std::string_view topic) {
        return child.get(attr::topic) == topic && child.get(attr::reason) == was_suspended;
    };
    return minor == 0 && minor_version_of(object) > 0 && object.get(attr::suspended) == true &&
           std::ranges::any_of(object.children(), [&](Object child) { return is_note(child, "pci_config"); }) &&
           std::ranges::none_of(object.children(), [&](Object child) { return is_note(child, "pci_link"); });
}

/// The value that the readers of that minor version gave it.
std::string text_in(unsigned minor, Object object, const Slot& slot) {
    const bool is_newer_reader = slot.id == attr::reader_version.id && minor < minor_version_of(object);
    return is_newer_reader ? std::to_string(std::min(reader_version_of(object), minor))
                           : format_value(spec_of(slot.id), slot.value);
}

void list(Object object, std::size_t depth, unsigned minor, Listing& listing) {
    std::string line = std::to_string(depth) + ' ';
    line += object.kind() == Kind::unknown ? newer_text + quoted_text(element_name(object)) : element_name(object);
    const bool asleep = was_left_asleep(object, minor);
    for (const Slot& slot : slots_of(object)) {
        if (const AttributeSpec& spec = spec_of(slot.id);
            spec.since <= minor && (!asleep || spec.cause != Cause::link)) {
            line += fmt::format(" {}={}", spec.name, quoted_text(text_in(minor, object, slot)));
        }
    }
    for (const Extra& extra : extras_of(object)) {
        line += fmt::format(" {}{}={}", extra.raw_json ? newer_json : newer_text, quoted_text(extra.name),
                            quoted_text(extra.text));
    }
    listing.push_back(std::move(line));
    for (const Object child : object.children()) {
        if (minor == minor_version_of(child) || since_of(child) <= minor) {
            list(child, depth + 1, minor, listing);
        }
        if (asleep && child.kind() == Kind::unread) {
            listing.push_back(fmt::format(R"({} unread topic="pci_link" reason="{}")", depth + 1, was_suspended));
        }
    }
}

class LineReader {
public:
    LineReader(std::string_view line, Problems& problems) : line_(line), rest_(line), problems_(problems) {}

    [[nodiscard]] bool at_end() const { return rest_.empty(); }

    void require(bool condition) const {
        if (!condition) {
            problems_.fail(ErrorCode::bad_syntax, no_offset,
                           "the patch holds a line that is no object: " + in_quotes(line_));
        }
    }

    bool skip(char letter) {
        const bool there = rest_.starts_with(letter);
        rest_.remove_prefix(there ? 1 : 0);
        return there;
    }

    std::string_view word() {
        const std::string_view word = rest_.substr(0, rest_.find_first_of(" ="));
        rest_.remove_prefix(word.size());
        return word;
    }

    std::string text() {
        require(skip('"'));
        std::string text;
        while (!skip('"')) {
            const bool escaped = skip('\\');
            require(!at_end() && (!escaped || escapes.find(rest_.front()) != std::string_view::npos));
            text += escaped ? special[escapes.find(rest_.front())] : rest_.front();
            rest_.remove_prefix(1);
        }
        return text;
    }

private:
    std::string_view line_;
    std::string_view rest_;
    Problems& problems_;
};

void read_attribute(LineReader& line, ObjectBuilder object, Problems& problems) {
    line.require(line.skip(' '));
    if (const bool json = line.skip(newer_json); json || line.skip(newer_text)) {
        std::string name = line.text();
        line.require(line.skip('='));
        object.keep({.name = std::move(name), .text = line.text(), .raw_json = json});
        return;
    }
    const AttributeSpec* spec = attribute_named(line.word());
    line.require(spec != nullptr && spec->on.contains(object.kind()) && line.skip('='));
    object.set_parsed(*spec, line.text(), no_offset, problems);
}

ObjectBuilder add_object(LineReader& line, ObjectBuilder parent) {
    if (line.skip(newer_text)) {
        const ObjectBuilder object = parent.add(Kind::unknown);
        object.name_element(line.text());
        return object;
    }
    const auto kind = kind_named(line.word());
    line.require(kind && kind != Kind::machine);
    return parent.add(*kind);
}

std::string version_prefix() { return fmt::format("format {}.", format_major); }

}  // namespace

Listing listing_of(const Topology& topology, unsigned minor) {
    Listing listing{version_prefix() + std::to_string(minor)};
    list(topology.machine(), 0, minor, listing);
    return listing;
}

Topology topology_of(const Listing& listing, Problems& problems) {
    const bool versioned = !listing.empty() && listing.front().starts_with(version_prefix());
    const auto minor = versioned ? parse_unsigned(listing.front().substr(version_prefix().size())) : std::nullopt;
    if (!minor) {
        problems.fail(ErrorCode::too_new, no_offset, "the patch leads to a format that this release cannot read");
    }
    Builder builder;
    builder.set_minor_version(static_cast<unsigned>(*minor));
    std::vector<ObjectBuilder> path;
    for (const std::string& text : std::span(listing).subspan(1)) {
        LineReader line(text, problems);
        const auto depth = parse_unsigned(line.word());
        line.require(depth && *depth <= path.size() && (*depth == 0) == path.empty() && line.skip(' '));
        path.erase(path.begin() + static_cast<std::ptrdiff_t>(*depth), path.end());
        line.require(!path.empty() || line.word() == to_string(Kind::machine));
        path.push_back(path.empty() ? builder.machine() : add_object(line, path.back()));
        while (!line.at_end()) {
            read_attribute(line, path.back(), problems);
        }
    }
    return std::move(builder).build(problems);
}

std::string fingerprint_of(const Listing& listing) {
    // FNV-1a
    std::uint64_t hash = 0xcbf29ce484222325;
    const auto add = [&](char letter) { hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3; };
    for (const std::string& line : listing) {
        std::ranges::for_each(line, add);
        add('\n');
    }
    return fmt::format("{:016x}", hash);
}

}  // namespace topofile::patching
