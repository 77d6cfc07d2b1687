#include "render/layout/item_ids.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "model/describe.hpp"

namespace topofile::drawing {

void ItemIds::identify(Item& item, std::string_view prefix) {
    if (item.objects.empty()) {
        return;
    }
    const std::string selector = item.objects.front().selector();
    item.tooltip = fmt::format("{}: {}", selector, describe(item.objects.front()));
    if (item.objects.size() > 1) {
        item.tooltip += fmt::format(", and {} more like it", item.objects.size() - 1);
    }
    const auto odd = [](char c) {
        return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > ':') && c != '.' && c != '-';
    };
    std::string stem = std::string(prefix) + selector;
    std::ranges::replace_if(stem, odd, '_');
    item.id = stem;
    for (std::size_t copy = taken_.size(); !taken_.insert(item.id).second; ++copy) {
        item.id = fmt::format("{}-{}", stem, copy);
    }
}

}  // namespace topofile::drawing
