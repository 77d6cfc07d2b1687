#pragma once
#include "diff/report/comparison.hpp"

namespace topofile::diffing {

/// Which parts of a golden topology outlast an update, and which parts of the input do not enter it.
class Verdicts {
public:
    Verdicts(const Match& match, const Rules& rules);

    /// What stands for an object on the other side in the result. A card whose move is ignored has nothing.
    [[nodiscard]] std::optional<Object> counterpart(Object object) const;
    /// For an object without a counterpart: true if it is in the result.
    [[nodiscard]] bool survives(Object object) const;
    /// True if a golden object's value, or its lack of one, takes the place of its counterpart's.
    [[nodiscard]] bool keeps(Object before, const AttributeSpec& spec) const;

    [[nodiscard]] bool is_shown(Object object) const { return shown_[match_.serial(object)]; }

private:
    [[nodiscard]] bool is_hidden(Object object) const;
    [[nodiscard]] bool is_unseen(Object golden) const;
    [[nodiscard]] bool hides_value(Object before, const AttributeSpec& spec) const;
    [[nodiscard]] bool lacks_value(Object before, Object after, const AttributeSpec& spec) const;

    const Match& match_;
    const Rules& rules_;
    /// Each by `Matching::serial`.
    std::vector<bool> shown_;
    std::vector<bool> hidden_;
    std::vector<bool> left_in_place_;
};

}  // namespace topofile::diffing
