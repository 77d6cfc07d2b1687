#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <topofile/diagnostics.hpp>
#include <unordered_map>
#include <vector>

#include "model/attributes.hpp"
#include "model/select/doubts.hpp"

namespace topofile {

/// Objects, each with those of its CPUs that the set operations have left.
class Selection {
public:
    struct Item {
        Object object;
        CpuSet cpus;
    };

    void add(Object object, const CpuSet& cpus);
    /// Keeps the parts that lie inside `other` or, if `inside` is false, outside it.
    void clip(const Selection& other, bool inside);

    [[nodiscard]] const std::vector<Item>& items() const { return items_; }
    [[nodiscard]] std::vector<Object> objects() const;
    [[nodiscard]] CpuSet cpus() const;

    /// The expression picks objects by number or name, as `gpu:0-3` does, and not only by what they are.
    bool picked = false;

private:
    [[nodiscard]] const Item* find(Object object) const;
    [[nodiscard]] bool holds_device(Object device) const;

    std::vector<Item> items_;
    /// From `Object::index` to the place in `items_`. Empty while those are in tree order, as they mostly are.
    std::unordered_map<std::uint32_t, std::size_t> places_;
};

/// Evaluates the parts as one expression. A part that is a name is taken whole.
[[nodiscard]] Selection evaluate(const Topology& topology, std::span<const std::string> parts);
[[nodiscard]] Selection evaluate(const Topology& topology, std::string_view expression);
/// Only its objects, and a term that names nothing is only noted. Throws Error for what is wrong on any machine: bad
/// syntax, an unknown attribute, or a misspelt word such as `gpus`.
[[nodiscard]] std::vector<Object> objects_named(const Topology& topology, std::string_view expression, Doubts& doubts);
/// Throws what that would.
void vet_expression(std::string_view expression);
/// Notes a filter that `evaluate` takes and `objects_named` would refuse, such as `cache[size>1M]`.
void note_slips(const Topology& topology, std::span<const std::string> parts, Diagnostics& warnings);
/// The kinds among which those objects lie on any machine; none if names or numbers leave that open.
[[nodiscard]] std::vector<Kind> kinds_named(std::string_view expression);
/// True if it goes by attributes, as `machine[host_name=n1].gpu:0` does.
[[nodiscard]] bool has_filter(std::string_view expression);

/// True for a word that an expression gives a meaning, such as `and`.
[[nodiscard]] bool is_keyword(std::string_view text);

}  // namespace topofile
