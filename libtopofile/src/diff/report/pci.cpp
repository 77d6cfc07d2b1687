#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "diff/match/locality.hpp"
#include "diff/report/comparison.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/selector.hpp"

namespace topofile::diffing {
namespace {

std::vector<Object> all_but(std::span<const Object> functions, Object lead) {
    std::vector<Object> others;
    std::ranges::remove_copy(functions, std::back_inserter(others), lead);
    return others;
}

/// Finds what one side has and the other lacks, from the top down.
class Absences {
public:
    explicit Absences(Comparison& comparison) : match_(comparison.match), log_(comparison.log) {}

    void look_below(Object holder) {
        std::vector<Object> missed;
        for (const Object child : holder.children()) {
            if (!kinds::pci_tree.contains(child.kind())) {
                continue;
            }
            if (match_.paired(child)) {
                look_below(child);
            } else if (is_endpoint(child) && endpoints_in(child).size() <= 1) {
                collect_missed(child, missed);
            } else {
                report_branch(child);
            }
        }
        report_each_card(missed);
    }

private:
    /// Stops at anything that was found elsewhere.
    void collect_missed(Object object, std::vector<Object>& missed) {
        if (match_.paired(object)) {
            look_below(object);
            return;
        }
        if (is_endpoint(object) && !is_virtual_function(object) && match_.is_missed(object)) {
            missed.push_back(object);
        }
        for (const Object child : object.children()) {
            if (kinds::pci_tree.contains(child.kind())) {
                collect_missed(child, missed);
            }
        }
    }

    void report_branch(Object top) {
        const bool certain = !match_.flat_pci && match_.is_missed(top);
        const bool partly_found = match_.paired_below(top);
        if (partly_found && !certain) {
            look_below(top);
            return;
        }
        std::vector<Object> missed;
        collect_missed(top, missed);
        const std::vector<Object> cards = cards_among(missed);
        if (cards.empty()) {
            // Firmware hides the port that a card has left, and shows the one that it has moved to.
            if (certain && !partly_found) {
                report(top, missed);
            }
            return;
        }
        // That is the card or the switch, and not the ports and the host bridge that firmware hid along with it.
        const Object lead = common_ancestor(cards.front(), cards.back());
        if (lead.kind() == Kind::host_bridge && is_invented(lead)) {
            look_below(lead);
        } else {
            report(lead, missed);
        }
    }

    void report_each_card(std::span<const Object> functions) {
        while (!functions.empty()) {
            const auto end = std::ranges::find_if(
                functions, [&](Object each) { return card_of(each) != card_of(functions.front()); });
            const std::span<const Object> card(functions.begin(), end);
            if (!blame_on_sibling(card)) {
                report(cards_among(card).front(), card);
            }
            functions = functions.subspan(card.size());
        }
    }

    /// A card that replaced another may have more or fewer functions, and a switch takes its others with it.
    bool blame_on_sibling(std::span<const Object> functions) {
        const auto sibling = find_pci(functions.front(), card_of(functions.front()));
        const auto partner = sibling ? match_.partner(*sibling) : std::nullopt;
        const bool is_cause = partner ? is_replaced(*sibling, *partner) : sibling && is_switch(*sibling);
        return is_cause && blame(*sibling, functions);
    }

    bool blame(Object cause, std::span<const Object> functions) {
        for (const Object function : functions) {
            if (role_of(function) != Role::other || !function.get(attr::pci_class)) {
                log_.blame(cause, function);
            }
        }
        return log_.explains(cause);
    }

    void report(Object lead, std::span<const Object> functions) {
        // A socket takes its slots with it.
        const auto node = node_near(functions.empty() ? lead : functions.front());
        if (node && has_processors(*node) && !match_.paired(*node) && match_.redrawn_nodes.golden.empty() &&
            blame(*node, functions)) {
            return;
        }
        Difference absence = log_.absence(lead);
        absence.with = all_but(functions, lead);
        // NCCL lists no NIC for a job that stays on one node.
        const Coverage& other = match_.coverage[opposite(match_.side_of(lead))];
        if (match_.neither_sees(Sight::all_cards) && role_of(lead) == Role::nic && !other.lists_any_like(lead)) {
            absence.weight = Weight::warning;
        }
        for (Object above = *lead.parent(); !match_.flat_pci && match_.is_missed(above) && !match_.paired_below(above);
             above = *above.parent()) {
            absence.with.push_back(above);
        }
        log_.add(std::move(absence));
    }

    const Match& match_;
    ChangeLog& log_;
};

/// True if it has a partner that is another product.
bool was_replaced(const Match& match, Object object) {
    const auto partner = object.kind() == Kind::pci ? match.partner(object) : std::nullopt;
    return partner && is_replaced(object, *partner);
}

std::vector<Object> other_functions_of(Object card) {
    std::vector<Object> functions;
    for (PciAddress address = card_of(card); address.function < 8; ++address.function) {
        if (const auto function = find_pci(card, address);
            function && function != card && !is_virtual_function(*function)) {
            functions.push_back(*function);
        }
    }
    return functions;
}

void report_replacement(Comparison& comparison, Object before, Object after) {
    const bool same_vendor = !differ_in(AttributeId::pci_vendor, before, after);
    Difference difference =
        difference_in(same_vendor ? AttributeId::pci_device : AttributeId::pci_vendor, before, after);
    difference.detail = fmt::format(" ({})", difference.what);
    difference.what = "replaced by " + product_name(after);
    difference.covers = other_functions_of(before);
    comparison.log.add(std::move(difference));
}

std::string place_in_words(Object function) {
    const auto node = node_near(function);
    return function.parent()->selector() + (node ? fmt::format(" ({})", node->selector()) : "");
}

void report_move(Comparison& comparison, Object before, Object after) {
    comparison.log.add(
        {.object = before,
         .kind = ChangeKind::moved,
         .cause = Cause::place,
         .old_value = before.parent()->selector(),
         .new_value = after.parent()->selector(),
         .what = before.selector() == after.selector() ? "moved" : "moved to " + after.selector(),
         .detail = fmt::format(", from below {} to below {}", place_in_words(before), place_in_words(after)),
         .with = all_but(endpoints_in(before), before),
         .covers = other_functions_of(before)});
}

/// Functions below one host bridge that lie near another NUMA node now.
void report_locality(Comparison& comparison, const std::vector<Object>& functions) {
    const Match& match = comparison.match;
    const std::vector<Object> cards = cards_among(functions);
    const auto report = [&](Object lead, Object function, std::span<const Object> with) {
        const Object from = *node_near(function);
        const Object to = *node_near(*match.partner(function));
        comparison.log.add({.object = lead,
                            .kind = ChangeKind::moved,
                            .cause = Cause::place,
                            .attribute = AttributeId::numa_node,
                            .old_value = std::to_string(*from.get(attr::id)),
                            .new_value = std::to_string(*to.get(attr::id)),
                            .what = fmt::format("moved from {} to {}", from.selector(), to.selector()),
                            .with = all_but(with, lead)});
    };
    const Object lead = common_ancestor(cards.front(), cards.back());
    if (cards.size() == 1 || (match.paired(lead) && endpoints_in(lead).size() == functions.size())) {
        report(lead, cards.front(), functions);
        return;
    }
    for (const Object card : cards) {
        report(card, card, {});
    }
}

/// Moves, replacements and changes of locality in and below a golden object. `relocated` collects the last.
void report_paired(Comparison& comparison, Object holder, bool moved_above, std::vector<Object>& relocated) {
    const Match& match = comparison.match;
    std::optional<PciAddress> told_card;
    for (const Object child : holder.children()) {
        if (!kinds::pci_tree.contains(child.kind())) {
            continue;
        }
        const auto partner =
            child.kind() == Kind::pci && !is_virtual_function(child) ? match.partner(child) : std::nullopt;
        const bool moved = partner && hangs_elsewhere(match, child);
        const bool replaced = partner && is_replaced(child, *partner);
        // The ports of a new switch are new too.
        if ((moved || replaced) && told_card != card_of(child) && !(is_bridge(child) && was_replaced(match, holder))) {
            told_card = card_of(child);
            (moved ? report_move : report_replacement)(comparison, child, *partner);
        }
        if (partner && is_endpoint(child) && !moved && !moved_above && lies_elsewhere(match, child, *partner)) {
            relocated.push_back(child);
        }
        report_paired(comparison, child, moved_above || moved, relocated);
        if (holder.kind() == Kind::machine && !relocated.empty()) {
            report_locality(comparison, std::exchange(relocated, {}));
        }
    }
}

/// Virtual functions come and go by a setting, which `virtual_functions` tells where both sides have it.
void report_virtual_functions(Comparison& comparison, Side side) {
    const Match& match = comparison.match;
    std::map<std::uint32_t, std::size_t> missed;
    for (const Object function : match.all(Kind::pci)[side]) {
        const auto physical = match.paired(function) ? std::nullopt : follow(function, attr::physical_function);
        if (physical && match.paired(*physical) && match.is_missed(function)) {
            ++missed[match.identity(*physical)];
        }
    }
    for (const auto& [index, count] : missed) {
        const Object before = match.topology(Side::golden).objects()[index];
        if (!differ_in(AttributeId::virtual_functions, before, *match.partner(before)) &&
            !comparison.log.has_error(before)) {
            comparison.log.add(
                {.object = before,
                 .weight = spec_of(AttributeId::virtual_functions).change,
                 .attribute = AttributeId::virtual_functions,
                 .what = count_of(count, "virtual function") + (side == Side::golden ? " fewer" : " more")});
        }
    }
}

}  // namespace

void report_pci(Comparison& comparison) {
    std::vector<Object> relocated;
    report_paired(comparison, comparison.match.topology(Side::golden).machine(), false, relocated);
    for (const Side side : sides) {
        Absences(comparison).look_below(comparison.match.topology(side).machine());
        report_virtual_functions(comparison, side);
    }
}

}  // namespace topofile::diffing
