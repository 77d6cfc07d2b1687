#pragma once
#include <span>
#include <string>

#include "base/text.hpp"
#include "model/attributes.hpp"

/// The phrases that changes are made of.
namespace topofile::diffing {

/// A selector, with what a person knows the object by: `pci:0000:34:00.0 (nic:2, mlx5_2)`.
[[nodiscard]] std::string mention(Object object);
/// `cache size 1 MiB -> 512 KiB`, with exact values where rounding would hide the difference.
[[nodiscard]] std::string transition(const AttributeSpec& spec, const Value& before, const Value& after);

}  // namespace topofile::diffing
