#include <algorithm>
#include <topofile/topology.hpp>

#include "model/store.hpp"

namespace topofile {

using detail::Internals;

namespace detail {

void Node::set(AttributeId id, Value value) {
    std::vector<Slot>& own = slots.edit();
    if (own.empty() || own.back().id < id) {
        own.push_back({id, std::move(value)});
        return;
    }
    const auto place = std::ranges::lower_bound(own, id, {}, &Slot::id);
    if (place->id == id) {
        place->value = std::move(value);
    } else {
        own.insert(place, {id, std::move(value)});
    }
}

void Node::unset(AttributeId id) {
    std::erase_if(slots.edit(), [id](const Slot& slot) { return slot.id == id; });
}

const CpuSet& Node::cpus() const {
    const CpuSet* const listed = kind != Kind::cpu ? find(attr::cpus) : nullptr;
    return listed != nullptr ? *listed : own_cpu;
}

}  // namespace detail

Kind Object::kind() const { return store_->nodes[index_].kind; }

std::optional<Object> Object::parent() const {
    return index_ == 0 ? std::nullopt : std::optional(Object(store_, store_->nodes[index_].parent));
}

std::span<const Object> Object::children() const {
    const detail::Node& node = store_->nodes[index_];
    return std::span(store_->children).subspan(node.first_child, node.child_count);
}

std::span<const Object> Object::descendants() const {
    return std::span(store_->objects).subspan(index_ + 1, store_->nodes[index_].end - index_ - 1);
}

const CpuSet& Object::cpus() const { return store_->nodes[index_].cpus(); }

const Value* Object::attribute(std::string_view name) const {
    const AttributeSpec* const spec = attribute_named(name);
    return spec != nullptr ? value_of(*this, spec->id) : nullptr;
}

Object Topology::machine() const { return store_->objects.front(); }

std::span<const Object> Topology::objects() const { return store_->objects; }

std::span<const Object> Topology::all(Kind kind) const { return store_->by_kind.at(static_cast<std::size_t>(kind)); }

std::span<const Object> Topology::gpus() const { return store_->gpus; }

std::span<const Object> Topology::nics() const { return store_->nics; }

std::span<const Object> Topology::drives() const { return store_->drives; }

bool Topology::operator==(const Topology& other) const {
    const auto same = [](Object a, Object b) {
        const detail::Node& ours = Internals::node(a);
        const detail::Node& theirs = Internals::node(b);
        return ours.parent == theirs.parent && ours.slots.all() == theirs.slots.all() &&
               element_name(a) == element_name(b) && std::ranges::equal(extras_of(a), extras_of(b));
    };
    return store_->minor_version == other.store_->minor_version && std::ranges::equal(objects(), other.objects(), same);
}

const Value* value_of(Object object, AttributeId id) { return Internals::node(object).find(id); }

std::span<const Slot> slots_of(Object object) { return Internals::node(object).slots.all(); }

std::span<const Extra> extras_of(Object object) {
    const std::uint32_t foreign = Internals::node(object).foreign;
    return foreign == detail::no_node ? std::span<const Extra>() : Internals::store(object).foreign[foreign].extras;
}

std::string_view element_name(Object object) {
    const detail::Node& node = Internals::node(object);
    if (node.kind == Kind::unknown && node.foreign != detail::no_node) {
        return Internals::store(object).foreign[node.foreign].element;
    }
    return to_string(node.kind);
}

}  // namespace topofile
