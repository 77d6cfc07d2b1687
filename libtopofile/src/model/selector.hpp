#pragma once
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/attributes.hpp"

/// The parts of a selector, `word:number`. `Topology::find` and `Object::selector` are built from these.
namespace topofile {

/// The word before the colon: the kind's name or, for a cache, `l3`, `l1d` or `l1i`.
[[nodiscard]] std::string selector_word(Object object);
/// The number after it: the OS's for `cpu` and `numa`, and otherwise the position among the objects of that word.
[[nodiscard]] std::uint32_t selector_number(Object object);
/// The objects that a word in lower case stands for, by rising number; nullopt if it is no such word. `gpu`, `nic`
/// and `drive` are words too, and `socket`, `node`, `thread` and `pu` are synonyms.
[[nodiscard]] std::optional<std::span<const Object>> objects_called(const Topology& topology, std::string_view word);
/// The kind of those objects, on any machine.
[[nodiscard]] std::optional<Kind> kind_called(std::string_view word);

[[nodiscard]] std::optional<Object> find_pci(Object any, PciAddress address);
[[nodiscard]] std::optional<Object> find_numa(Object any, std::uint64_t id);
[[nodiscard]] std::optional<Object> find_cpu(Object any, std::uint64_t id);

/// The object that a reference attribute points at.
[[nodiscard]] std::optional<Object> follow(Object object, Key<std::string> reference);
/// The objects of a `references` attribute that exist, in order.
[[nodiscard]] std::vector<Object> follow_all(Object object, Key<std::string> references);

}  // namespace topofile
