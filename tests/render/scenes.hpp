#pragma once
#include <algorithm>
#include <fmt/format.h>
#include <string>
#include <topofile/diff.hpp>

#include "render/layout/layout.hpp"
#include "support/support.hpp"

/// Machines to draw, and ways to ask what a scene shows.
namespace topofile::drawing {

inline const Item* find(const Scene& scene, std::string_view id) {
    const auto found = std::ranges::find(scene.items, id, &Item::id);
    return found != scene.items.end() ? &*found : nullptr;
}

/// All the text of one item, or `absent`.
inline std::string words(const Scene& scene, std::string_view id) {
    const Item* const item = find(scene, id);
    std::string text = item != nullptr ? "" : "absent";
    for (const Label& label : item != nullptr ? item->labels : std::vector<Label>()) {
        text += label.text + " ";
    }
    return text;
}

/// The id of the nearest box around an item that has one.
inline std::string holder(const Scene& scene, std::string_view id) {
    auto within = find(scene, id)->within;
    while (within && scene.items[*within].id.empty()) {
        within = scene.items[*within].within;
    }
    return within ? scene.items[*within].id : "page";
}

inline const Topology& gpu_node() {
    static const Topology topology = test::open(test::fixture("gpu-node.xml"));
    return topology;
}

inline Scene draw_fixture(std::string_view name, const RenderOptions& options = {}) {
    return make_scene(test::open(test::fixture(name)), options);
}

/// Packages of one core each, with a NUMA node for each.
inline Topology packages(int count, const std::string& more = "") {
    std::string children = more;
    for (int id = 0; id < count; ++id) {
        children += fmt::format(R"(<package cpus="{0}"><core cpus="{0}"><cpu id="{0}"/></core></package>
                                   <numa id="{0}" cpus="{0}" memory="1073741824"/>)",
                                id);
    }
    return test::machine_with(children);
}

inline std::string drives(const std::vector<int>& widths) {
    std::string xml = R"(<host_bridge domain="0" bus="0">)";
    for (std::size_t index = 0; index < widths.size(); ++index) {
        xml +=
            fmt::format(R"(<pci address="00:0{0}.0" pci_class="0x0108" link_speed="16" link_width="{1}" serial="S{0}">
                              <block name="disk{0}"/></pci>)",
                        index, widths[index]);
    }
    return xml + "</host_bridge>";
}

inline Topology partitioned_gpu() {
    return test::machine_with(R"(<host_bridge domain="0" bus="0"><pci address="00:01.0" pci_class="0x0302">
        <compute name="rsmi8"/><compute name="rsmi9"/><compute name="rsmi10"/><compute name="rsmi12"/>
        </pci></host_bridge>)");
}

}  // namespace topofile::drawing
