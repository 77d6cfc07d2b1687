#include "model/builder.hpp"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>
#include <stdexcept>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "model/build_steps.hpp"
#include "model/devices.hpp"

namespace topofile {
namespace {

using detail::Internals;

std::string mismatch(const AttributeSpec& spec, std::string_view found) {
    return fmt::format("{}: expected {}, found {}", spec.name, expectation(spec), in_quotes(found));
}

void require_place(const AttributeSpec& spec, Kind kind) {
    if (!spec.on.contains(kind)) {
        throw std::logic_error(fmt::format("a {} has no attribute {}", to_string(kind), spec.name));
    }
}

/// The quick way for nearly all of a file: a number, set or choice as we write it. Moving a Value costs as much as
/// parsing.
bool append_plain(std::vector<Slot>& slots, const AttributeSpec& spec, std::string_view text) {
    if (!slots.empty() && slots.back().id >= spec.id) {
        return false;
    }
    const auto append = [&]() -> Value& {
        Slot& slot = slots.emplace_back();
        slot.id = spec.id;
        return slot.value;
    };
    if (spec.type == ValueType::number || spec.type == ValueType::hex) {
        const bool hex = spec.type == ValueType::hex;
        const char* const digits = text.data() + (hex && text.starts_with("0x") ? 2 : 0);
        const char* const end = text.data() + text.size();
        std::uint64_t number = 0;
        const auto read = hex ? std::from_chars(digits, end, number, 16) : std::from_chars(digits, end, number);
        if (read.ec == std::errc{} && read.ptr == end && number <= spec.max) {
            append() = number;
            return true;
        }
    } else if (spec.type == ValueType::set) {
        if (auto set = CpuSet::parse(text)) {
            append().emplace<CpuSet>(std::move(*set));
            return true;
        }
    } else if (spec.type == ValueType::choice) {
        append().emplace<std::string>(text);
        if (is_in_range(spec, slots.back().value)) {
            return true;
        }
        slots.pop_back();
    }
    return false;
}

bool takes_any_choice(const detail::Draft& draft, const AttributeSpec& spec) {
    return spec.type == ValueType::choice && draft.minor_version > format_minor;
}

detail::Foreign& foreign_part(detail::Draft& draft, detail::Node& node) {
    if (node.foreign == detail::no_node) {
        node.foreign = static_cast<std::uint32_t>(draft.foreign.size());
        draft.foreign.emplace_back();
    }
    return draft.foreign[node.foreign];
}

void raise_minor_version(detail::Store& store) {
    for (std::size_t index = 0; index < store.nodes.size() && store.minor_version < format_minor; ++index) {
        store.minor_version = std::max(store.minor_version, spec_of(store.nodes[index].kind).since);
        for (const Slot& slot : store.nodes[index].slots.all()) {
            store.minor_version = std::max(store.minor_version, spec_of(slot.id).since);
        }
    }
}

void write_references(const detail::Draft& draft, const std::vector<std::uint32_t>& new_index, detail::Store& store) {
    for (const detail::PendingReference& reference : draft.references) {
        if (new_index[reference.from] == detail::no_node || new_index[reference.to] == detail::no_node) {
            continue;
        }
        detail::Node& from = store.nodes[new_index[reference.from]];
        std::string selector = store.objects[new_index[reference.to]].selector();
        const auto slot = std::ranges::find(from.slots.edit(), reference.attribute, &Slot::id);
        if (slot != from.slots.edit().end() && spec_of(reference.attribute).type == ValueType::references) {
            std::get<std::string>(slot->value) += ' ' + selector;
        } else {
            from.set(reference.attribute, std::move(selector));
        }
    }
}

}  // namespace

detail::Node& ObjectBuilder::node() const { return builder_->draft_.nodes[index_]; }

ObjectBuilder ObjectBuilder::add(Kind kind, Offset at) const {
    if (builder_->size() >= limits::objects) {
        throw Error(ErrorCode::limit, fmt::format("more than the limit of {} objects", limits::objects));
    }
    if (node().depth >= limits::nesting) {
        throw Error(ErrorCode::limit, fmt::format("nested deeper than the limit of {} levels", limits::nesting));
    }
    const auto depth = static_cast<std::uint16_t>(node().depth + 1);
    builder_->draft_.nodes.push_back({.kind = kind, .depth = depth, .parent = index_, .at = at});
    return {builder_, builder_->size() - 1};
}

void ObjectBuilder::reserve(std::size_t attributes) const { node().slots.edit().reserve(attributes); }

void ObjectBuilder::set_value(AttributeId id, Value value) const {
    const AttributeSpec& spec = spec_of(id);
    require_place(spec, kind());
    if (auto* const text = std::get_if<std::string>(&value)) {
        *text = printable(*text, spec.type == ValueType::lines ? LineBreaks::keep : LineBreaks::to_spaces);
    }
    if (is_in_range(spec, value) || takes_any_choice(builder_->draft_, spec)) {
        node().set(id, std::move(value));
    } else {
        builder_->draft_.rejected.push_back({index_, mismatch(spec, format_value(spec, value))});
    }
}

void ObjectBuilder::set_parsed(const AttributeSpec& spec, std::string_view text, Offset at, Problems& problems) const {
    require_place(spec, kind());
    if (append_plain(node().slots.edit(), spec, text)) {
        return;
    }
    if (auto value = parse_value(spec, text)) {
        node().set(spec.id, std::move(*value));
    } else if (takes_any_choice(builder_->draft_, spec)) {
        node().set(spec.id, printable(text));
    } else {
        problems.bad_value(at, mismatch(spec, text));
        node().has_bad_value = true;
    }
}

void ObjectBuilder::refer(Key<std::string> key, ObjectBuilder other) const {
    require_place(spec_of(key.id), kind());
    builder_->draft_.references.push_back({index_, key.id, other.index_});
}

void ObjectBuilder::unset(AttributeId id) const { node().unset(id); }

void ObjectBuilder::keep(Extra extra) const {
    extra.text = printable(extra.text, LineBreaks::keep);
    foreign_part(builder_->draft_, node()).extras.push_back(std::move(extra));
}

void ObjectBuilder::name_element(std::string_view name) const { foreign_part(builder_->draft_, node()).element = name; }

void ObjectBuilder::move_under(ObjectBuilder parent) const {
    for (std::optional above = parent; above; above = above->parent()) {
        if (*above == *this) {
            throw std::logic_error("an object cannot move under itself");
        }
    }
    node().parent = parent.index_;
}

void ObjectBuilder::remove() const { node().removed = index_ != 0; }

Kind ObjectBuilder::kind() const { return node().kind; }

std::optional<ObjectBuilder> ObjectBuilder::parent() const {
    return index_ == 0 ? std::nullopt : std::optional(ObjectBuilder(builder_, node().parent));
}

const Value* ObjectBuilder::find_value(AttributeId id) const { return node().find(id); }

Builder::Builder() { draft_.nodes.push_back({.kind = Kind::machine}); }

Builder::Builder(const Topology& original) {
    const detail::Store& store = Internals::store(original);
    draft_ = {
        .nodes = store.nodes, .foreign = store.foreign, .minor_version = store.minor_version, .lenders = store.lenders};
    for (detail::Node& node : draft_.nodes) {
        node.at = no_offset;
    }
}

bool Builder::adopt(const std::shared_ptr<const Builder>& other) {
    const detail::Draft& given = other->draft_;
    if (!given.foreign.empty() || !given.rejected.empty() || !given.references.empty() ||
        size() + other->size() > limits::objects) {
        return false;
    }
    const std::uint32_t shift = size() - 1;
    for (const detail::Node& node : std::span(given.nodes).subspan(1)) {
        detail::Node& copy = draft_.nodes.emplace_back();
        copy.kind = node.kind;
        copy.removed = node.removed;
        copy.has_bad_value = node.has_bad_value;
        copy.depth = node.depth;
        copy.parent = node.parent + (node.parent == 0 ? 0 : shift);
        copy.slots.borrow(node.slots);
    }
    draft_.lenders.push_back(other);
    return true;
}

const Topology& empty_topology() {
    static const Topology nothing = [] {
        Problems problems("");
        return Builder().build(problems);
    }();
    return nothing;
}

Topology Builder::build(Problems& problems) && {
    for (detail::RejectedValue& rejected : draft_.rejected) {
        detail::Node& node = draft_.nodes[rejected.node];
        node.has_bad_value = true;
        problems.contradiction(node.at, std::move(rejected.message));
    }
    detail::prune(draft_, problems);
    detail::nest_cpus(draft_, problems);

    const auto store = std::make_shared<detail::Store>();
    const std::vector<std::uint32_t> new_index = detail::lay_out(draft_, *store, problems);
    detail::index(*store);
    write_references(draft_, new_index, *store);
    // A probe's virtual functions are known as such only now that their references are written.
    for (auto* const counted : {&store->gpus, &store->nics, &store->drives, &store->working_functions}) {
        std::erase_if(*counted, is_virtual_function);
    }

    raise_minor_version(*store);
    Topology topology = Internals::topology(store);
    detail::check_sense(topology, problems);
    return topology;
}

}  // namespace topofile
