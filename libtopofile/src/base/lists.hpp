#pragma once

#include <functional>
#include <ranges>
#include <type_traits>
#include <vector>

namespace topofile {

/// The first row whose `field` has this value, or null.
template <class Rows, class Field, class Wanted>
[[nodiscard]] const typename Rows::value_type* row_with(const Rows& rows, Field field, const Wanted& wanted) {
    for (const auto& row : rows) {
        if (row.*field == wanted) {
            return &row;
        }
    }
    return nullptr;
}

/// What `make` gives for each item, in order.
template <class Items, class Make>
[[nodiscard]] auto mapped(Items&& items, Make make) {
    std::vector<std::remove_cvref_t<std::invoke_result_t<Make&, std::ranges::range_reference_t<Items>>>> made;
    made.reserve(std::ranges::size(items));
    for (auto&& item : items) {
        made.push_back(std::invoke(make, item));
    }
    return made;
}

}  // namespace topofile
