// Turns a difference into the public Change.

#include <utility>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "diff/report/change_log.hpp"
#include "diff/report/wording.hpp"
#include "model/describe.hpp"
#include "model/judges.hpp"
#include "model/pci_tree.hpp"
#include "model/slots.hpp"

namespace topofile::diffing {
namespace {

/// Lists what people care about, and counts caches and a crowd of the chipset's functions.
std::string companions_of(const Difference& difference, const Matching& matching) {
    constexpr std::size_t most_listed = 32;
    const Object lead = difference.named();
    const auto is_chipset = [](Object each) { return each.kind() == Kind::pci && role_of(each) == Role::other; };
    const auto chipset = std::ranges::count_if(difference.with, is_chipset);
    const bool crowded = chipset + (is_chipset(lead) ? 1 : 0) > 4;
    std::vector<std::string> words;
    bool counted = !crowded;
    const auto count_chipset = [&] {
        if (!std::exchange(counted, true)) {
            words.push_back(count_of(chipset, "other function"));
        }
    };
    for (const Object each : difference.with) {
        const bool lost = matching.side_of(each) == Side::golden;
        if (matching.side_of(each) == matching.side_of(lead) && is_within(lead, each)) {
            count_chipset();
            words.push_back(each.selector() + " above it");
        } else if (!crowded || !is_chipset(each)) {
            const bool same_fate =
                matching.paired(each) || difference.kind == (lost ? ChangeKind::removed : ChangeKind::added);
            words.push_back(mention(each) + (same_fate ? "" : lost ? " missing" : " added"));
        }
    }
    count_chipset();
    return lead.kind() == Kind::cache ? count_of(words.size(), "other cache") : list_of(words, most_listed);
}

/// The objects that a difference covers, and the label of each.
class Reach {
public:
    Reach(const Difference& difference, const Matching& matching) : matching_(matching) { add(difference); }

    /// The named object is the first.
    [[nodiscard]] std::vector<Related> take() && { return std::move(found_); }

private:
    void add(const Difference& difference) {
        constexpr std::size_t longest_label = 160;
        // A node that shrank with its CXL region is hardware in its own right, unlike a card's OS device.
        const Object labelled = difference.object.kind() == Kind::numa ? difference.object : difference.named();
        entry_of(difference.named());
        std::string& brief = entry_of(labelled).brief;
        if (brief.size() < longest_label) {
            brief += (brief.empty() ? "" : "; ") + difference.what;
        } else if (!brief.ends_with("; and more")) {
            brief += "; and more";
        }
        entry_of(difference.object);
        for (const auto* objects : {&difference.with, &difference.covers}) {
            std::ranges::for_each(*objects, [&](Object each) { entry_of(each); });
        }
        for (const auto* others : {&difference.also, &difference.likewise}) {
            std::ranges::for_each(*others, [&](const Difference& each) { add(each); });
        }
    }

    Related& entry_of(Object object) {
        const auto [place, is_new] = places_.try_emplace(matching_.identity(object), found_.size());
        if (is_new) {
            const auto partner = matching_.partner(object);
            const bool golden = matching_.side_of(object) == Side::golden;
            const auto now = golden ? partner : object;
            found_.push_back({.object = lasting_selector(golden ? object : partner.value_or(object)),
                              .new_object = now ? lasting_selector(*now) : ""});
        }
        return found_[place->second];
    }

    const Matching& matching_;
    std::vector<Related> found_;
    std::unordered_map<std::uint32_t, std::size_t> places_;
};

PartLocation part_to_pull(const Difference& difference, const Matching& matching) {
    // It is a module that failed, and not the NUMA node that shrank.
    const auto is_module = [](Object each) { return each.kind() == Kind::dimm; };
    const Object part = difference.named().kind() == Kind::numa && std::ranges::any_of(difference.with, is_module)
                            ? *std::ranges::find_if(difference.with, is_module)
                        : difference.object.kind() == Kind::block ? difference.object
                                                                  : difference.named();
    const auto now = matching.side_of(part) == Side::other ? part : matching.partner(part);
    PartLocation location = location_of(now.value_or(part));
    // Only root sees the slots' labels, so the golden file may know more.
    if (now && location.slot.empty() && difference.kind == ChangeKind::changed) {
        location.slot = location_of(part).slot;
    }
    // The golden file may be a sibling's, whose serial numbers are not those of what this machine lost.
    if (!now && !is_same_machine(matching.topology(Side::golden).machine(), matching.topology(Side::other).machine())) {
        location.serial.clear();
    }
    return location;
}

}  // namespace

std::string clauses_of(const Difference& difference) {
    std::string text = difference.clause() + difference.detail;
    for (const Difference& next : difference.also) {
        text += "; " + next.clause() + next.detail;
    }
    return text;
}

Change change_from(const Difference& difference, const Matching& matching) {
    const Object named = difference.named();
    std::string message = (named.kind() == Kind::machine ? "" : describe(named) + ": ") + clauses_of(difference);
    if (!difference.likewise.empty()) {
        const auto others =
            mapped(difference.likewise, [](const Difference& each) { return lasting_selector(each.named()); });
        message += "; likewise " + list_of(others, difference.weight > Weight::info ? 7 : 3);
    }
    if (!difference.with.empty()) {
        message += ", with " + companions_of(difference, matching);
    }
    std::vector<Related> reach = Reach(difference, matching).take();
    const Weight weight = difference.weight;
    return {.kind = difference.kind,
            .severity = weight == Weight::error     ? Severity::error
                        : weight == Weight::warning ? Severity::warning
                                                    : Severity::info,
            .object = reach.front().object,
            .new_object = reach.front().new_object,
            .attribute = difference.attribute ? std::string(spec_of(*difference.attribute).name) : "",
            .old_value = difference.old_value,
            .new_value = difference.new_value,
            .message = std::move(message),
            .brief = reach.front().brief.empty() ? difference.clause() : reach.front().brief,
            .related = {reach.begin() + 1, reach.end()},
            .location = part_to_pull(difference, matching)};
}

}  // namespace topofile::diffing
