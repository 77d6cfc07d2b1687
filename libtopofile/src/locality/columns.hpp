#pragma once
#include <string>
#include <vector>

#include "model/attributes.hpp"

/// What the reports of this module share.
namespace topofile::locality {

using Row = std::vector<std::string>;

/// The rows as lines, in columns that two blanks separate.
[[nodiscard]] std::string aligned(const std::vector<Row>& rows);
/// The rows as RFC 4180 records.
[[nodiscard]] std::string csv(const std::vector<Row>& rows);

/// The shortest selector that a person knows it by: the user's name, `gpu:2`, or else its own.
[[nodiscard]] std::string short_name(Object object);
/// `short_name`, then the function's OS name where it has one: `nic:2 (mlx5_2)`.
[[nodiscard]] std::string both_names(Object object);

}  // namespace topofile::locality
