#include <fmt/format.h>

#include "base/text.hpp"
#include "format/own_format.hpp"
#include "format/xml_document.hpp"

namespace topofile {
namespace {

void report_text(pugi::xml_node text, Problems& problems) {
    problems.contradiction(static_cast<Offset>(text.offset_debug()),
                           fmt::format("text between elements is ignored: {}", in_quotes(trim(text.value()))));
}

struct TreeReader {
    OwnFormatReader& reader;
    Problems& problems;
    /// Where the document's names start. pugixml leaves each name where it stood in its copy of the text.
    const char* text_start = nullptr;
    /// What to put in place of the machine's child at `place`; null once that is done.
    std::shared_ptr<const Builder> graft;
    Offset place = no_offset;
    std::vector<std::pair<const char*, const char*>> attributes;

    [[nodiscard]] Offset offset_of(const char* name) const { return static_cast<Offset>(name - text_start); }
    void read_object(pugi::xml_node element, ObjectBuilder object);
};

void TreeReader::read_object(pugi::xml_node element, ObjectBuilder object) {
    attributes.clear();
    for (pugi::xml_attribute attribute = element.first_attribute(); !attribute.empty();
         attribute = attribute.next_attribute()) {
        attributes.emplace_back(attribute.name(), attribute.value());
    }
    object.reserve(attributes.size());
    for (const auto& [name, value] : attributes) {
        reader.set(object, name, value, offset_of(name));
    }
    std::string content;
    for (pugi::xml_node child = element.first_child(); child; child = child.next_sibling()) {
        if (child.type() == pugi::node_element) {
            const char* const name = child.name();
            if (offset_of(name) - 1 == place && object.index() == 0 && reader.builder().adopt(graft)) {
                graft = nullptr;
            } else {
                read_object(child, reader.add(object, name, offset_of(name) - 1));
            }
        } else if (reader.is_newer()) {
            content += child.value();
        } else {
            report_text(child, problems);
        }
    }
    if (!trim(content).empty()) {
        reader.keep(object, {.name = std::string(content_name), .text = std::string(trim(content))},
                    XmlDocument::offset_of(element));
    }
}

void open_attribute(std::string& out, std::string_view name) {
    out += ' ';
    out += name;
    out += "=\"";
}

/// Returns the text that belongs inside the element.
std::string_view write_extras(std::string& out, Object object, Side side) {
    std::string_view content;
    for (const Extra& extra : extras_of(object)) {
        if (extra.name == content_name) {
            content = extra.text;
        } else if (side_of(extra.name) == side) {
            open_attribute(out, name_in_file(extra.name));
            append_xml_escaped(out, extra.text);
            out += '"';
        }
    }
    return content;
}

void write_object(std::string& out, Object object, std::size_t indent);

void write_children(std::string& out, Object object, Side side, std::size_t indent) {
    for (const Object child : object.children()) {
        if (side_of(element_name(child)) == side) {
            write_object(out, child, indent);
        }
    }
}

void write_object(std::string& out, Object object, std::size_t indent) {
    const std::string_view name = name_in_file(element_name(object));
    out.append(indent, ' ');
    out += '<';
    out += name;
    for (const Slot& slot : slots_of(object)) {
        const AttributeSpec& spec = spec_of(slot.id);
        open_attribute(out, spec.name);
        if (const auto* const text = std::get_if<std::string>(&slot.value)) {
            append_xml_escaped(out, *text);
        } else {
            append_value(out, spec, slot.value);
        }
        out += '"';
    }
    const std::string_view content = write_extras(out, object, Side::in_machine);
    if (object.children().empty() && content.empty()) {
        out += "/>\n";
        return;
    }
    out += '>';
    append_xml_escaped(out, content);
    if (!object.children().empty()) {
        out += '\n';
        write_children(out, object, Side::in_machine, indent + 2);
        out.append(indent, ' ');
    }
    out += "</";
    out += name;
    out += ">\n";
}

OwnFormatReader reader_for(const XmlDocument& document, Problems& problems) {
    const pugi::xml_attribute version = document.root().attribute("version");
    return {version.value(), XmlDocument::offset_of(document.root(), version), problems};
}

/// False if there is a graft, and it found no place.
bool read_document(const XmlDocument& document, OwnFormatReader& reader, Problems& problems, Offset place = no_offset,
                   const std::shared_ptr<const Builder>& graft = nullptr) {
    const pugi::xml_node root = document.root();
    const pugi::xml_attribute version = root.attribute("version");
    TreeReader tree{reader, problems, root.name() - root.offset_debug(), graft, place};
    const pugi::xml_node machine = root.child("machine");
    if (!machine) {
        problems.fail(ErrorCode::bad_syntax, XmlDocument::offset_of(root), "<topofile> holds no <machine>");
    }
    reader.builder().reserve(document.element_count() + (graft != nullptr ? graft->size() : 0));
    reader.builder().set_machine_offset(XmlDocument::offset_of(machine));
    tree.read_object(machine, reader.builder().machine());

    for (const pugi::xml_attribute other : root.attributes()) {
        if (other != version) {
            reader.set_on_root({.name = other.name(), .text = other.value()}, XmlDocument::offset_of(root, other));
        }
    }
    for (const pugi::xml_node other : root.children()) {
        if (other.type() != pugi::node_element) {
            report_text(other, problems);
        } else if (other != machine) {
            tree.read_object(other, reader.add_to_root(other.name(), XmlDocument::offset_of(other)));
        }
    }
    return tree.graft == nullptr;
}

}  // namespace

Topology read_own_xml(const XmlDocument& document, Problems& problems) {
    OwnFormatReader reader = reader_for(document, problems);
    read_document(document, reader, problems);
    return std::move(reader).finish();
}

std::optional<Topology> read_own_xml(const XmlDocument& document, Problems& problems, Offset place,
                                     const std::shared_ptr<const Builder>& graft) {
    OwnFormatReader reader = reader_for(document, problems);
    return read_document(document, reader, problems, place, graft) ? std::optional(std::move(reader).finish())
                                                                   : std::nullopt;
}

Builder draft_own_xml(const XmlDocument& document, Problems& problems) {
    OwnFormatReader reader = reader_for(document, problems);
    read_document(document, reader, problems);
    return std::move(reader.builder());
}

std::string write_own_xml(const Topology& topology) {
    constexpr std::size_t usual_line = 160;
    std::string out;
    out.reserve(topology.objects().size() * usual_line);
    out += fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<topofile version=\"{}\"", version_of(topology));
    write_extras(out, topology.machine(), Side::on_root);
    out += ">\n";
    write_object(out, topology.machine(), 2);
    write_children(out, topology.machine(), Side::on_root, 2);
    out += "</topofile>\n";
    return out;
}

}  // namespace topofile
