#pragma once
#include <optional>
#include <string>
#include <topofile/diff.hpp>
#include <unordered_map>
#include <vector>

#include "diff/match/matching.hpp"
#include "diff/report/rules.hpp"

namespace topofile::diffing {

/// One difference, as it was found.
struct Difference {
    /// Where it was found: on the golden side, unless it was added.
    Object object;
    /// What the change names, if not `object`: the PCI function of an OS device, for one.
    std::optional<Object> subject;
    ChangeKind kind = ChangeKind::changed;
    Weight weight = Weight::error;
    Cause cause = Cause::own;
    std::optional<AttributeId> attribute;
    std::optional<std::string> old_value;
    std::optional<std::string> new_value;
    /// `link x16 -> x8`
    std::string what;
    /// What the message adds to that, punctuation included: `, 63 -> 31.5 GB/s`.
    std::string detail;
    /// What came, went or moved with it.
    std::vector<Object> with;
    /// The other objects that `what` and `detail` speak for.
    std::vector<Object> covers;
    /// What else happened for the same cause, and the same difference in other objects.
    std::vector<Difference> also;
    std::vector<Difference> likewise;
    /// The user's severity does not apply, since the user's own tolerance made it silent.
    bool tolerated = false;

    [[nodiscard]] Object named() const { return subject.value_or(object); }
    /// `what`, as it reads in the line about `named()`.
    [[nodiscard]] std::string clause() const {
        return subject && object.kind() == Kind::numa ? object.selector() + ' ' + what : what;
    }
};

/// `what` and `detail`, of the difference and of what happened `also`.
[[nodiscard]] std::string clauses_of(const Difference& difference);
/// The one place where a difference becomes prose.
[[nodiscard]] Change change_from(const Difference& difference, const Matching& matching);

/// Collects differences, and turns them into one change for each cause.
class ChangeLog {
public:
    ChangeLog(const Matching& matching, const Rules& rules) : matching_(matching), rules_(rules) {}

    /// False where wording the difference would be wasted.
    [[nodiscard]] bool wants(Object object, AttributeId attribute, Weight weight) const;
    void add(Difference difference);
    /// An object without a partner: removed or added, by its side.
    [[nodiscard]] Difference absence(Object object) const;

    /// True if an error was added for the object or its partner.
    [[nodiscard]] bool has_error(Object object) const { return errors_.contains(matching_.identity(object)); }
    /// True if that goes for the object, or for something above it that came or went with it.
    [[nodiscard]] bool explains(Object object) const { return error_of(object).has_value(); }
    /// Lists `effect`, which came or went, in the error that `explains` its cause. False if there is none.
    bool blame(Object cause, Object effect);

    /// The objects that the shown differences cover, or the others: a flag for each `Matching::serial`.
    [[nodiscard]] std::vector<bool> reach(bool shown) const;
    [[nodiscard]] Diff finish() &&;

private:
    [[nodiscard]] std::optional<std::size_t> error_of(Object object) const;

    const Matching& matching_;
    const Rules& rules_;
    std::vector<Difference> differences_;
    /// From `Matching::identity` to a place in `differences_`.
    std::unordered_map<std::uint32_t, std::size_t> errors_;
};

}  // namespace topofile::diffing
