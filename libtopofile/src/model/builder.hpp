#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/problems.hpp"
#include "model/attributes.hpp"
#include "model/store.hpp"

namespace topofile {

class Builder;

/// A cheap handle to an object that is being built. It is valid until its Builder builds or moves.
class ObjectBuilder {
public:
    /// Adds a child. `at` is its place in the input, for messages. Throws Error past the limits on count and nesting.
    ObjectBuilder add(Kind kind, Offset at = no_offset) const;  // NOLINT(modernize-use-nodiscard)

    /// Makes room for that many attributes.
    void reserve(std::size_t attributes) const;

    /// Text is made printable. A value outside the attribute's range or choices is reported by `build` and left out.
    /// Throws std::logic_error if the table does not give this kind the attribute.
    void set_value(AttributeId id, Value value) const;

    template <class T>
    void set(Key<T> key, std::type_identity_t<T> value) const {
        set_value(key.id, Value(std::in_place_type<T>, std::move(value)));
    }
    /// Setting `nullopt` sets nothing.
    template <class T, class U>
    void set(Key<T> key, const std::optional<U>& value) const {
        if (value) {
            set(key, static_cast<T>(*value));
        }
    }
    template <std::same_as<std::string_view> View>
    void set(Key<std::string> key, View text) const {
        set(key, std::string(text));
    }

    /// Parses a value from a file. Bad text is reported as `name: expected ..., found "..."`.
    void set_parsed(const AttributeSpec& spec, std::string_view text, Offset at, Problems& problems) const;
    /// Points a reference attribute at an object whose selector `build` will decide. On `references`, it appends.
    void refer(Key<std::string> key, ObjectBuilder other) const;
    void unset(AttributeId id) const;
    /// Keeps an attribute that the table does not know.
    void keep(Extra extra) const;
    /// The element name of a `Kind::unknown`.
    void name_element(std::string_view name) const;

    void move_under(ObjectBuilder parent) const;
    /// Leaves it out, with everything below it and the relations that `refer` to those.
    void remove() const;

    [[nodiscard]] Kind kind() const;
    [[nodiscard]] std::optional<ObjectBuilder> parent() const;
    /// What was set so far, or null. The pointer is valid until the object's next change.
    template <class T>
    [[nodiscard]] const T* find(Key<T> key) const {
        return std::get_if<T>(find_value(key.id));
    }

    /// Its place in the order of adding.
    [[nodiscard]] std::uint32_t index() const { return index_; }
    friend bool operator==(const ObjectBuilder&, const ObjectBuilder&) = default;

private:
    friend class Builder;
    ObjectBuilder(Builder* builder, std::uint32_t index) : builder_(builder), index_(index) {}
    [[nodiscard]] const Value* find_value(AttributeId id) const;
    [[nodiscard]] detail::Node& node() const;

    Builder* builder_;
    std::uint32_t index_;
};

/// Makes a Topology, and is the one place that checks its sense.
///
/// Groups, packages, dies, clusters, caches, cores and CPUs are nested by their CPU sets, so a probe may add them all
/// to the machine. A reader that has a tree gives it, and the two are checked against each other. Siblings are sorted.
/// So one machine gives one tree, whatever its source.
class Builder {
public:
    Builder();
    /// Starts from a copy, in which `object(o.index())` stands for `o`.
    explicit Builder(const Topology& original);

    [[nodiscard]] ObjectBuilder machine() { return object(0); }
    [[nodiscard]] ObjectBuilder object(std::uint32_t index) { return {this, index}; }
    [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(draft_.nodes.size()); }
    void reserve(std::size_t objects) { draft_.nodes.reserve(objects); }

    void set_machine_offset(Offset at) { draft_.nodes.front().at = at; }
    /// That of the file being read. A newer one than ours may hold choices that the table does not list.
    void set_minor_version(unsigned minor) { draft_.minor_version = minor; }

    /// Shares all that hangs from the other's machine with this one's. False, and nothing is done, if some of that is
    /// unknown, rejected or a relation, or if it is too much.
    [[nodiscard]] bool adopt(const std::shared_ptr<const Builder>& other);

    /// Reports contradictions, and keeps what it can. An object without a required attribute is left out.
    [[nodiscard]] Topology build(Problems& problems) &&;

private:
    friend class ObjectBuilder;
    detail::Draft draft_;
};

/// A machine with nothing in it, to try options on.
[[nodiscard]] const Topology& empty_topology();

}  // namespace topofile
