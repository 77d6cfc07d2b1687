#include <array>
#include <cmath>
#include <fmt/format.h>

#include "base/text.hpp"
#include "format/json_document.hpp"
#include "format/own_format.hpp"

namespace topofile {
namespace {

using Type = JsonNode::Type;

Type json_type(ValueType type) {
    switch (type) {
        case ValueType::number:
        case ValueType::real:
            return Type::number;
        case ValueType::flag:
            return Type::flag;
        case ValueType::numbers:
            return Type::array;
        default:
            return Type::string;
    }
}

std::string_view name_of(Type type) {
    constexpr std::array<std::string_view, 6> names{"null",     "true or false", "a number",
                                                    "a string", "an array",      "an object"};
    return names.at(static_cast<std::size_t>(type));
}

/// JSON has one type of number, so other programs may write 16 as `16.0` or `1.6e1`.
std::string whole_number(const JsonNode& node) {
    constexpr double exact_up_to = 0x1p53;
    if (node.type == Type::number && !parse_unsigned(node.text)) {
        if (const auto real = parse_real(node.text); real >= 0.0 && real < exact_up_to && std::floor(*real) == real) {
            return std::to_string(static_cast<std::uint64_t>(*real));
        }
    }
    return node.type == Type::string && parse_unsigned(node.text) ? std::string(node.text) : json_text(node);
}

class Reader {
public:
    Reader(const JsonNode& version, Problems& problems)
        : problems_(problems), own_(version.text, version.at, problems) {}

    Topology read(const JsonNode& root) && {
        const JsonNode* const machine = root.member("machine");
        if (machine == nullptr || machine->type != Type::object) {
            problems_.fail(ErrorCode::bad_syntax, root.at, R"(the file holds no "machine" object)");
        }
        if (const JsonNode* const kind = machine->member("kind"); kind != nullptr && kind->text != "machine") {
            problems_.bad_value(kind->at, fmt::format(R"(kind: expected "machine", found {})", in_quotes(kind->text)));
        }
        own_.builder().set_machine_offset(machine->at);
        read_object(*machine, own_.builder().machine());

        for (const JsonNode* member = root.first_child; member != nullptr; member = member->next) {
            if (member->key == "children") {
                read_children(*member, std::nullopt);
            } else if (member->key != "topofile" && member != machine) {
                own_.set_on_root(extra_of(*member), member->at);
            }
        }
        return std::move(own_).finish();
    }

private:
    static Extra extra_of(const JsonNode& member) {
        const bool raw = member.type != Type::string;
        return {.name = std::string(member.key),
                .text = raw ? json_text(member) : std::string(member.text),
                .raw_json = raw};
    }

    void report_type(const JsonNode& node, std::string_view name, Type expected) {
        problems_.bad_value(node.at, fmt::format("{}: expected {}, found {}", name, name_of(expected),
                                                 node.type == Type::flag ? node.text : name_of(node.type)));
    }

    void read_object(const JsonNode& node, ObjectBuilder object) {
        for (const JsonNode* member = node.first_child; member != nullptr; member = member->next) {
            if (member->key == "children") {
                read_children(*member, object);
            } else if (member->key != "kind") {
                read_attribute(*member, object);
            }
        }
    }

    /// Without a parent, they lie beside the machine.
    void read_children(const JsonNode& list, std::optional<ObjectBuilder> parent) {
        if (list.type != Type::array && list.type != Type::null) {
            report_type(list, "children", Type::array);
            return;
        }
        for (const JsonNode* child = list.first_child; child != nullptr; child = child->next) {
            const JsonNode* const kind = child->member("kind");
            if (child->type != Type::object) {
                report_type(*child, "children", Type::object);
            } else if (kind == nullptr) {
                problems_.bad_value(child->at, R"(this object has no "kind")");
            } else if (kind->type != Type::string) {
                report_type(*kind, "kind", Type::string);
            } else {
                read_object(*child, parent ? own_.add(*parent, kind->text, child->at)
                                           : own_.add_to_root(kind->text, child->at));
            }
        }
    }

    void read_attribute(const JsonNode& member, ObjectBuilder object) {
        const AttributeSpec* const spec = attribute_named(member.key);
        const Type expected = spec != nullptr ? json_type(spec->type) : Type::null;
        if (spec == nullptr || !spec->on.contains(object.kind()) ||
            (object.kind() == Kind::unknown && member.type != expected)) {
            own_.keep(object, extra_of(member), member.at);
        } else if (member.type == expected) {
            set(object, *spec, member);
        } else if (member.type == Type::string) {
            // A release that does not know an attribute makes a string of it on the way from XML.
            if (parse_value(*spec, member.text)) {
                problems_.warn(member.at, fmt::format("{}: should be {}, not a string", spec->name, name_of(expected)));
            }
            own_.set(object, member.key, member.text, member.at);
        } else if (member.type != Type::null) {
            report_type(member, spec->name, expected);
        }
    }

    void set(ObjectBuilder object, const AttributeSpec& spec, const JsonNode& member) {
        if (spec.type != ValueType::number && spec.type != ValueType::numbers) {
            own_.set(object, spec.name, member.text, member.at);
            return;
        }
        std::string text = member.type == Type::number ? whole_number(member) : "";
        for (const JsonNode* item = member.first_child; item != nullptr; item = item->next) {
            text.append(text.empty() ? "" : " ").append(whole_number(*item));
        }
        own_.set(object, spec.name, text, member.at);
    }

    Problems& problems_;
    OwnFormatReader own_;
};

void open_member(std::string& out, std::string_view name) { out.append(", \"").append(name).append("\": "); }

void write_value(std::string& out, const AttributeSpec& spec, const Value& value) {
    if (const auto* const text = std::get_if<std::string>(&value)) {
        append_json_string(out, *text);
    } else if (const auto* const numbers = std::get_if<std::vector<std::uint64_t>>(&value)) {
        fmt::format_to(std::back_inserter(out), "[{}]", fmt::join(*numbers, ", "));
    } else {
        const std::string_view quote = json_type(spec.type) == Type::string ? "\"" : "";
        out += quote;
        append_value(out, spec, value);
        out += quote;
    }
}

void write_json_object(std::string& out, Object object, std::size_t indent);

/// The unknown attributes and the children of `object` that belong on one side of the machine's braces.
void write_rest(std::string& out, Object object, Side side, std::size_t indent) {
    for (const Extra& extra : extras_of(object)) {
        if (side_of(extra.name) == side) {
            open_member(out, name_in_file(extra.name));
            if (extra.raw_json) {
                out += extra.text;
            } else {
                append_json_string(out, extra.text);
            }
        }
    }
    bool any = false;
    for (const Object child : object.children()) {
        if (side_of(element_name(child)) == side) {
            out += std::exchange(any, true) ? ",\n" : ", \"children\": [\n";
            write_json_object(out, child, indent + 2);
        }
    }
    if (any) {
        out.append("\n").append(indent, ' ').append("]");
    }
}

void write_json_object(std::string& out, Object object, std::size_t indent) {
    out.append(indent, ' ').append(R"({"kind": ")").append(name_in_file(element_name(object))).append("\"");
    for (const Slot& slot : slots_of(object)) {
        const AttributeSpec& spec = spec_of(slot.id);
        open_member(out, spec.name);
        write_value(out, spec, slot.value);
    }
    write_rest(out, object, Side::in_machine, indent);
    out += '}';
}

}  // namespace

Topology read_own_json(std::string_view text, Problems& problems) {
    const JsonDocument document(text, problems);
    const JsonNode* const version = document.root().member("topofile");
    if (version == nullptr) {
        problems.fail(ErrorCode::bad_syntax, document.root().at,
                      R"(this is JSON, but no topology: it has no key "topofile")");
    }
    return Reader(*version, problems).read(document.root());
}

std::string write_own_json(const Topology& topology) {
    constexpr std::size_t usual_line = 180;
    std::string out = fmt::format("{{\"topofile\": \"{}\", \"machine\":\n", version_of(topology));
    out.reserve(topology.objects().size() * usual_line);
    write_json_object(out, topology.machine(), 2);
    write_rest(out, topology.machine(), Side::on_root, 0);
    out += "\n}\n";
    return out;
}

}  // namespace topofile
