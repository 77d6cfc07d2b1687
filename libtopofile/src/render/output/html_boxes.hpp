#pragma once
#include <string>

#include "render/scene.hpp"

/// What the HTML page knows of each box.
namespace topofile::drawing::html {

/// JSON on one line and without `<`, so that no name can end the script element that holds it.
[[nodiscard]] std::string boxes_json(const Scene& scene, const Topology& topology, const RenderOptions& options);

/// `#c8380a`
[[nodiscard]] std::string css_color(Color color);
[[nodiscard]] std::string name_of_box(const Item& item);

}  // namespace topofile::drawing::html
