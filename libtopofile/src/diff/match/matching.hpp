#pragma once
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/hash.hpp"
#include "model/attributes.hpp"

/// Which object of one topology is which of the other.
namespace topofile::diffing {

enum class Side : std::uint8_t { golden, other };
inline constexpr std::array sides{Side::golden, Side::other};
[[nodiscard]] constexpr Side opposite(Side side) { return side == Side::golden ? Side::other : Side::golden; }

template <class T>
struct BothSides {
    T golden;
    T other;
    T& operator[](Side side) & { return side == Side::golden ? golden : other; }
    const T& operator[](Side side) const& { return side == Side::golden ? golden : other; }
    /// By value, since a reference into a temporary would dangle in a range-for.
    T operator[](Side side) && { return std::move((*this)[side]); }
};

/// One-to-one pairs between two topologies, which must not be copies of one `Topology`.
class Matching {
public:
    /// Starts with the machines paired.
    Matching(const Topology& golden, const Topology& other);

    [[nodiscard]] const Topology& topology(Side side) const { return topologies_[side]; }
    [[nodiscard]] BothSides<std::span<const Object>> all(Kind kind) const;
    [[nodiscard]] Side side_of(Object object) const;

    void pair(Object golden, Object other);
    void unpair(Object object);
    [[nodiscard]] std::optional<Object> partner(Object object) const;
    [[nodiscard]] bool paired(Object object) const { return partners_[serial(object)] != alone; }

    /// True if anything below the object has a partner.
    [[nodiscard]] bool paired_below(Object object) const;

    /// A number below `size()` that no other object of either side has.
    [[nodiscard]] std::uint32_t serial(Object object) const;
    /// Like `serial`, but partners share it.
    [[nodiscard]] std::uint32_t identity(Object object) const;
    [[nodiscard]] std::size_t size() const { return partners_.size(); }

private:
    static constexpr std::uint32_t alone = UINT32_MAX;

    BothSides<Topology> topologies_;
    BothSides<std::span<const Object>> objects_;
    std::vector<std::uint32_t> partners_;
};

/// A hash of some facts about an object.
using Trait = std::uint64_t;

template <class... Facts>
[[nodiscard]] Trait trait_of(const Facts&... facts) {
    Trait trait = 0;
    ((trait = mix(trait, facts)), ...);
    return trait;
}

/// `trait_of`, or nothing where the first fact is unknown.
template <class T, class... Facts>
[[nodiscard]] std::optional<Trait> trait_if_known(const std::optional<T>& fact, const Facts&... facts) {
    return fact ? std::optional(trait_of(*fact, facts...)) : std::nullopt;
}

/// Objects that may still be paired. Matching is a series of passes over these, from the surest trait to the loosest;
/// each pass costs one sort, and leaves the next only what it could not place.
class Candidates {
public:
    /// An object without the trait sits the pass out.
    using TraitOf = std::function<std::optional<Trait>(Object)>;
    using Group = std::span<const Object>;

    /// Leaves out what is paired already, and what `keep` refuses.
    Candidates(Matching& matching, BothSides<Group> objects, const std::function<bool(Object)>& keep = {});

    /// Pairs those with equal traits in order, as far as they go.
    void pair_by(const TraitOf& trait);
    /// The same, but only where both sides have equally many, so that order cannot name the wrong one as missing.
    void pair_evenly_by(const TraitOf& trait);
    void pair_in_order();
    /// Lets `choose` pair within each group of equal traits that both sides have.
    void pair_within(const TraitOf& trait, const std::function<void(Group golden, Group other)>& choose);
    void pair_up(Group golden, Group other) const;

    [[nodiscard]] const std::vector<Object>& left(Side side) const { return left_[side]; }

private:
    Matching& matching_;
    BothSides<std::vector<Object>> left_;
};

}  // namespace topofile::diffing
