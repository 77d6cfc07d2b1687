#pragma once

#include <algorithm>
#include <functional>
#include <ranges>
#include <type_traits>
#include <vector>

namespace topofile {

/// The first row that `fits`, or null.
template <class Rows, class Fits>
[[nodiscard]] const typename Rows::value_type* row_where(const Rows& rows, Fits fits) {
    const auto found = std::ranges::find_if(rows, fits);
    return found != rows.end() ? &*found : nullptr;
}

/// The first row whose `field` has this value, or null.
template <class Rows, class Field, class Wanted>
[[nodiscard]] const typename Rows::value_type* row_with(const Rows& rows, Field field, const Wanted& wanted) {
    return row_where(rows, [&](const auto& row) { return row.*field == wanted; });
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
