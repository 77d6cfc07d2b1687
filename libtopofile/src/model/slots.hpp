#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <topofile/topology.hpp>

/// The slots that cards and memory modules sit in, by firmware's names.
namespace topofile {

/// True for what firmware writes where it has nothing to say, such as `Not Specified`.
[[nodiscard]] bool says_nothing(std::optional<std::string_view> text);

/// The slot of a module, after its bank and a slash where slots repeat or only count; the slot of a function or of the
/// switch above it. Empty if it is unknown.
[[nodiscard]] std::string slot_name(Object object);

/// The same for a sentence: `slot 3`, or `PCIe Slot 3` where the name says what it is.
[[nodiscard]] std::string slot_words(Object object);
/// The module or the card in a slot.
[[nodiscard]] std::optional<Object> find_in_slot(Object any, std::string_view name);
/// `Object::selector`, but `slot:NAME` for a module, whose number passes to the next when it is lost.
[[nodiscard]] std::string lasting_selector(Object object);

namespace detail {
void index_slots(Store& store);
}

}  // namespace topofile
