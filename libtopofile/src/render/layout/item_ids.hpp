#pragma once
#include <string>
#include <unordered_set>

#include "render/scene.hpp"

namespace topofile::drawing {

/// Names the items of one scene after their objects.
class ItemIds {
public:
    /// Gives an item that has objects its tooltip, and an id that starts with `prefix`.
    void identify(Item& item, std::string_view prefix);

private:
    std::unordered_set<std::string> taken_;
};

}  // namespace topofile::drawing
