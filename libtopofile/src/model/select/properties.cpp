#include "model/select/properties.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <topofile/annotation.hpp>
#include <topofile/diagnostics.hpp>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/network.hpp"
#include "model/pci_tree.hpp"
#include "model/pcie_link.hpp"
#include "model/sources.hpp"
#include "model/values.hpp"

namespace topofile {
namespace {

using Found = std::optional<Value>;

Found found_text(std::string text) { return text.empty() ? Found() : Found(std::move(text)); }

Found os_name_of(Object object) {
    if (object.kind() == Kind::pci) {
        return found_text(fmt::format("{}", fmt::join(os_names(object), ",")));
    }
    return found_text(std::string(object.get(attr::name).value_or("")));
}

Found node_of(Object object) {
    const std::vector<Object> nodes = home_nodes(object);
    return nodes.size() == 1 ? Found(*nodes.front().get(attr::id)) : Found();
}

Found redirection_of(Object object) {
    const auto redirected = is_redirected(function_of(object));
    return redirected ? Found(*redirected) : Found();
}

struct Derived {
    std::string_view name;
    ValueType type = ValueType::text;
    Found (*derive)(Object) = nullptr;
};

/// These take the place of an attribute of the same name.
constexpr auto derived = std::to_array<Derived>({
    {.name = "selector", .derive = [](Object object) { return Found(object.selector()); }},
    {.name = "kind", .derive = [](Object object) { return Found(std::string(element_name(object))); }},
    {.name = "name", .derive = [](Object object) { return Found(name_of(object)); }},
    {.name = "os_name", .derive = os_name_of},
    {.name = "role", .derive = [](Object object) { return found_text(role_selector(object).value_or("")); }},
    {.name = "product", .derive = [](Object object) { return Found(product_name(object)); }},
    {.name = "link", .derive = [](Object object) { return found_text(link_of(function_of(object)).label()); }},
    {.name = "link_speed",
     .type = ValueType::real,
     .derive = [](Object object) { return Found(link_of(function_of(object)).speed.trained); }},
    {.name = "link_width",
     .type = ValueType::number,
     .derive = [](Object object) { return Found(link_of(function_of(object)).width.trained); }},
    {.name = "cpus", .type = ValueType::set, .derive = [](Object object) { return Found(local_cpus_of(object)); }},
    {.name = "numa_node", .type = ValueType::number, .derive = node_of},
    {.name = "acs_redirect", .type = ValueType::flag, .derive = redirection_of},
});

/// The longer ones first, so that `<=` is not read as `<`.
constexpr std::array<std::string_view, 7> comparisons{"!=", "<=", ">=", "=", "<", ">", "~"};
constexpr std::string_view comparison_letters = "!=<>~";

[[noreturn]] void refuse_property(std::string_view name) {
    std::vector<std::string_view> known = mapped(attribute_table(), &AttributeSpec::name);
    for (const Derived& fact : derived) {
        known.push_back(fact.name);
    }
    throw Error(ErrorCode::bad_selector,
                fmt::format("there is no attribute {}{}", in_quotes(name), did_you_mean(name, known)));
}

std::string_view name_in(std::string_view condition) {
    condition = trim(condition);
    condition.remove_prefix(condition.starts_with('!') ? 1 : 0);
    return condition.substr(0, condition.find_first_of(comparison_letters));
}

/// True if another test follows it after a blank, or a comma has cut it out of its quotes. `iommu=pt` is one value.
bool is_more_than_a_value(std::string_view text) {
    const std::vector<std::string_view> parts = words(text);
    for (std::size_t index = 1; index < parts.size(); ++index) {
        const std::string name = to_lower(name_in(parts[index]));
        const bool compares =
            name.size() < parts[index].size() || (index + 1 < parts.size() && name_in(parts[index + 1]).empty());
        if (compares && (attribute_named(name) != nullptr || row_with(derived, &Derived::name, name) != nullptr)) {
            return true;
        }
    }
    return text.starts_with('\'');
}

/// A smaller number was surely meant in GiB or Gb/s.
double least_without_unit(const AttributeSpec& spec) {
    constexpr std::array<std::string_view, 4> capacities{"size", "cache_size", "ram_size", "pmem_size"};
    const bool is_capacity = spec.name.ends_with("memory") || std::ranges::count(capacities, spec.name) > 0;
    return is_capacity && spec.unit == "bytes" ? 4096 : spec.id == attr::rate.id ? 1000 : 0;
}

/// A card answers for its OS devices, and the machine for its memory.
bool can_answer(Kind kind, const AttributeSpec& spec) {
    const bool has_os_devices = kind == Kind::pci || kind == Kind::rdma;
    return spec.on.contains(kind) || kind == Kind::unknown || (kind == Kind::machine && spec.id == attr::memory.id) ||
           (has_os_devices && spec.on.overlaps(kinds_below(kind)));
}

std::optional<double> read_number(const AttributeSpec& spec, std::string_view text) {
    if (spec.type != ValueType::hex) {
        return parse_in_unit(text, spec.unit);
    }
    const auto whole = parse_hex(text);
    return whole ? std::optional(static_cast<double>(*whole)) : std::nullopt;
}

}  // namespace

void write_value(JsonWriter& json, const AttributeSpec& spec, const Value& value) {
    if (spec.type == ValueType::number) {
        json.value(std::get<std::uint64_t>(value));
    } else if (spec.type == ValueType::real) {
        json.value(std::get<double>(value));
    } else if (spec.type == ValueType::flag) {
        json.value(std::get<bool>(value));
    } else {
        json.value(format_value(spec, value));
    }
}

Property::Property(std::string_view name) {
    const std::string lower = to_lower(trim(name));
    if (const auto* const fact = std::ranges::find(derived, lower, &Derived::name); fact != derived.end()) {
        const AttributeSpec* const replaced = attribute_named(lower);
        spec_ = {.name = fact->name, .type = fact->type, .unit = replaced != nullptr ? replaced->unit : ""};
        derive_ = fact->derive;
    } else if (const AttributeSpec* const spec = attribute_named(lower)) {
        spec_ = *spec;
    } else {
        refuse_property(lower);
    }
}

void Property::require_on(std::span<const Kind> kinds) const {
    if (derive_ || kinds.empty() || std::ranges::any_of(kinds, [&](Kind kind) { return can_answer(kind, spec_); })) {
        return;
    }
    const Kind kind = kinds.front();
    const auto longer = std::ranges::find_if(attribute_table(), [&](const AttributeSpec& other) {
        return other.on.contains(kind) && other.name.ends_with(fmt::format("_{}", spec_.name));
    });
    throw Error(
        ErrorCode::bad_selector,
        fmt::format(
            "no {} has the attribute {}{}", noun_for(kind), in_quotes(spec_.name),
            longer == attribute_table().end() ? "" : fmt::format("; did you mean {}?", in_quotes(longer->name))));
}

std::vector<Value> Property::values(Object object) const {
    if (derive_) {
        Found value = derive_(object);
        return value ? std::vector{std::move(*value)} : std::vector<Value>{};
    }
    const auto own_value = [&](Object each) {
        return spec_.id == attr::rate.id && !rate_of(each) ? nullptr : value_of(each, spec_.id);
    };
    if (const Value* const own = own_value(object)) {
        return {*own};
    }
    if (const auto total = object.kind() == Kind::machine && spec_.id == attr::memory.id ? total_memory(object) : 0) {
        return {Value(total)};
    }
    std::vector<Value> found;
    const bool has_os_devices = object.kind() == Kind::rdma || (object.kind() == Kind::pci && !is_bridge(object));
    const bool of_ports = spec_.id == attr::state.id || spec_.id == attr::rate.id;
    const std::vector<Object> ports = of_ports ? ports_of(object) : std::vector<Object>();
    for (const Object below : !has_os_devices ? std::span<const Object>() : of_ports ? ports : object.descendants()) {
        const Value* const value = own_value(below);
        if (value && !kinds::imported_text.contains(below.kind()) && std::ranges::find(found, *value) == found.end()) {
            found.push_back(*value);
        }
    }
    if (found.empty() && (spec_.id == attr::vendor.id || spec_.id == attr::model.id)) {
        const auto listed = object.get(spec_.id == attr::vendor.id ? attr::vendor_name : attr::device_name);
        if (listed) {
            found.emplace_back(std::string(*listed));
        }
    }
    return found;
}

std::string Property::text(const Value& value) const { return printable(format_value(spec_, value)); }

std::string Property::text(const std::vector<Value>& values) const {
    return fmt::to_string(fmt::join(mapped(values, [&](const Value& one) { return text(one); }), ","));
}

void Property::write(JsonWriter& json, const std::vector<Value>& values) const {
    if (values.empty()) {
        json.null();
    } else if (values.size() == 1) {
        write_value(json, spec_, values.front());
    } else {
        json.begin_array();
        for (const Value& value : values) {
            write_value(json, spec_, value);
        }
        json.end_array();
    }
}

std::vector<Property> properties_named(const std::vector<std::string>& lists) {
    std::vector<Property> properties;
    for (const std::string& list : lists) {
        for (const std::string_view name : split(list, ',')) {
            properties.emplace_back(name);
        }
    }
    return properties;
}

Condition::Condition(std::string_view text) : property_(name_in(text)) {
    text = trim(text);
    const std::size_t split_at = text.find_first_of(comparison_letters, 1);
    if (split_at == std::string_view::npos) {
        comparison_ = text.starts_with('!') ? "!" : "";
        return;
    }
    std::string_view rest = text.substr(split_at);
    const auto* const comparison =
        std::ranges::find_if(comparisons, [&](std::string_view sign) { return rest.starts_with(sign); });
    if (comparison == comparisons.end() || text.starts_with('!')) {
        throw Error(ErrorCode::bad_selector,
                    fmt::format("filter {}: expected NAME, !NAME or NAME with one of {} and a value", in_quotes(text),
                                fmt::join(comparisons, " ")));
    }
    comparison_ = *comparison;
    rest = trim(rest.substr(rest.starts_with("==") ? 2 : comparison_.size()));
    const bool quoted = rest.size() > 1 && (rest.front() == '"' || rest.front() == '\'') && rest.back() == rest.front();
    rest = quoted ? rest.substr(1, rest.size() - 2) : rest;
    bare_ = quoted ? "" : rest;
    const AttributeSpec& spec = property_.spec();
    const bool numeric = spec.type == ValueType::number || spec.type == ValueType::hex || spec.type == ValueType::real;
    if (numeric && comparison_ != "~") {
        number_ = read_number(spec, rest);
        if (!number_) {
            throw Error(ErrorCode::bad_selector,
                        fmt::format("filter {}: expected a number{}{}, found {}", in_quotes(text),
                                    spec.unit.empty() ? "" : " of ", spec.unit, in_quotes(rest)));
        }
    } else if (comparison_.starts_with('<') || comparison_.starts_with('>')) {
        throw Error(ErrorCode::bad_selector,
                    fmt::format("filter {}: {} is not a number; use =, != or ~", in_quotes(text), spec.name));
    }
    // An address or a set has several spellings.
    const auto typed = comparison_ == "~" ? std::nullopt : parse_value(spec, rest);
    wanted_ = to_lower(typed ? property_.text(*typed) : rest);
}

Condition Condition::strict(std::string_view text) {
    Condition condition(text);
    const AttributeSpec& spec = condition.property_.spec();
    const auto refuse = [&](std::string_view expected) {
        throw Error(ErrorCode::bad_selector,
                    fmt::format("{}: expected {}, found {}", spec.name, expected, in_quotes(condition.wanted_)));
    };
    if (is_more_than_a_value(condition.bare_)) {
        refuse("one value; put commas between tests, and double quotes around such a value");
    }
    const bool asks_equality = condition.comparison_.ends_with('=');
    const bool has_few_values = spec.type == ValueType::choice || spec.type == ValueType::flag;
    if (has_few_values && asks_equality && !parse_value(spec, condition.wanted_)) {
        refuse(expectation(spec));
    }
    if (spec.id == attr::state.id && asks_equality && std::ranges::count(known_states, condition.wanted_) == 0) {
        refuse(fmt::format("one of {}", fmt::join(known_states, ", ")));
    }
    if (const auto number = parse_real(condition.bare_); number > 0 && number < least_without_unit(spec)) {
        refuse(fmt::format("a unit, as in {}{}", condition.bare_, spec.unit == "bytes" ? "GiB" : "G"));
    }
    return condition;
}

bool Condition::holds(Object object) const {
    const std::vector<Value> values = property_.values(object);
    if (asks_presence()) {
        return values.empty() == (comparison_ == "!");
    }
    const bool any = std::ranges::any_of(values, [&](const Value& value) { return accepts(value); });
    return comparison_ == "!=" ? !values.empty() && !any : any;
}

bool Condition::holds_throughout(std::span<const Condition> choices, Object object) {
    const Condition& first = choices.front();
    if (first.asks_presence() || first.comparison_ == "!=") {
        return first.holds(object);
    }
    const std::vector<Value> values = first.property_.values(object);
    return !values.empty() && std::ranges::all_of(values, [&](const Value& value) {
        return std::ranges::any_of(choices, [&](const Condition& choice) { return choice.accepts(value); });
    });
}

bool Condition::is_open(Object object) const {
    const AttributeSpec& spec = property_.spec();
    if (!property_.values(object).empty()) {
        return false;
    }
    const bool records_gaps = sees(object, Sight::own_gaps);
    if (spec.name == "rate") {
        const std::vector<Object> ports = object.kind() == Kind::pci ? ports_of(object) : std::vector{object};
        return ports.empty() || std::ranges::any_of(ports, [](Object port) { return is_up(port) != false; });
    }
    if (spec.name == "port_type") {
        return !records_gaps || lacks_topic(object, "pci_config");
    }
    if (spec.cause == Cause::label || spec.name == "role") {
        return false;
    }
    // A state such as `suspended` is written only where it holds.
    const bool is_state = spec.type == ValueType::flag && spec.varies == Varies::by_moment;
    return !asks_presence() || !is_state || !records_gaps || spec.since > reader_version_of(object);
}

bool Condition::accepts(const Value& value) const {
    if (!number_) {
        const std::string text = to_lower(property_.text(value));
        if (property_.spec().id == attr::state.id && wanted_ == "up") {
            return means_up(text);
        }
        if (property_.spec().id == attr::host_name.id && text.starts_with(wanted_ + '.')) {
            return true;  // Slurm and our reports leave out the domain.
        }
        return comparison_ == "~" ? text.find(wanted_) != std::string::npos : text == wanted_;
    }
    const auto* const whole = std::get_if<std::uint64_t>(&value);
    const double number = whole ? static_cast<double>(*whole) : std::get<double>(value);
    if (number == *number_) {
        return comparison_.ends_with('=');
    }
    return comparison_.starts_with(number < *number_ ? '<' : '>');
}

}  // namespace topofile
