#include "model/slots.hpp"

#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "base/text.hpp"
#include "model/pci_tree.hpp"
#include "model/store.hpp"

namespace topofile {
namespace {

using SlotEntry = std::pair<std::string, Object>;

std::span<const SlotEntry> in_slots_called(Object any, std::string_view name) {
    return std::ranges::equal_range(detail::Internals::store(any).by_slot, to_lower(trim(name)), {}, &SlotEntry::first);
}

/// Empty unless both are given.
std::string bank_and_slot(Object module) {
    const auto bank = module.get(attr::bank);
    const auto slot = module.get(attr::slot);
    return says_nothing(bank) || says_nothing(slot) ? "" : fmt::format("{}/{}", trim(*bank), trim(*slot));
}

/// `DIMM 0` is found on every channel of some boards, be the others filled or not.
bool only_counts(std::string_view slot) {
    const std::string word = to_lower(slot.substr(0, slot.find_last_not_of("0123456789 _#") + 1));
    return word.empty() || word == "dimm";
}

std::string_view slot_or_bank(Object object) {
    const auto name = says_nothing(object.get(attr::slot)) ? object.get(attr::bank) : object.get(attr::slot);
    return says_nothing(name) ? "" : trim(*name);
}

}  // namespace

bool says_nothing(std::optional<std::string_view> text) {
    constexpr auto fillers =
        std::to_array<std::string_view>({"", "no dimm", "unknown", "not specified", "empty", "[empty]", "none"});
    return !text || std::ranges::count(fillers, to_lower(trim(*text))) > 0;
}

std::string slot_name(Object object) {
    if (object.kind() == Kind::dimm) {
        const std::string_view slot = slot_or_bank(object);
        const std::string both = bank_and_slot(object);
        return !both.empty() && (only_counts(slot) || in_slots_called(object, slot).size() > 1) ? both
                                                                                                : std::string(slot);
    }
    while (!object.get(attr::slot_label) && !object.get(attr::slot) && object.parent()) {
        object = *object.parent();
    }
    return std::string(object.get(attr::slot_label).value_or(object.get(attr::slot).value_or("")));
}

std::string slot_words(Object object) { return slot_phrase(slot_name(object)); }

std::optional<Object> find_in_slot(Object any, std::string_view name) {
    const std::span<const SlotEntry> found = in_slots_called(any, name);
    if (found.empty() || (found.size() > 1 && found.front().second.kind() == Kind::dimm)) {
        return std::nullopt;
    }
    // A card may be several functions, or have a switch of its own.
    std::vector<Object> functions;
    for (const auto& [slot, holder] : found) {
        std::ranges::copy(endpoints_in(holder), std::back_inserter(functions));
    }
    const std::vector<Object> cards = cards_among(functions);
    return cards.size() == 1 ? cards.front() : found.front().second;
}

std::string lasting_selector(Object object) {
    const std::string slot = object.kind() == Kind::dimm ? slot_name(object) : "";
    return !slot.empty() && find_in_slot(object, slot) == object ? "slot:" + slot : object.selector();
}

void detail::index_slots(Store& store) {
    for (const Kind kind : {Kind::dimm, Kind::pci}) {
        for (const Object object : store.by_kind[static_cast<std::size_t>(kind)]) {
            for (const std::string& name : {std::string(slot_or_bank(object)), bank_and_slot(object),
                                            std::string(object.get(attr::slot_label).value_or(""))}) {
                if (!name.empty()) {
                    store.by_slot.emplace_back(to_lower(name), object);
                }
            }
        }
    }
    std::ranges::stable_sort(store.by_slot, {}, &SlotEntry::first);
}

}  // namespace topofile
