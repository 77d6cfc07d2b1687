#include "format/nccl/named_nics.hpp"

#include <algorithm>
#include <initializer_list>

#include "format/nccl/conventions.hpp"

namespace topofile::nccl {
namespace {

bool has_all(const Element& element, std::initializer_list<std::string_view> names) {
    return std::ranges::all_of(names, [&](std::string_view name) { return element.get(name).has_value(); });
}

bool is_complete(const Element& element) {
    if (element.name == "pci") {
        return has_all(element, {"class", "link_speed", "link_width"});
    }
    // NCCL looks at the model of Intel's and Zhaoxin's processors only.
    const bool knows_x86 =
        element.get("vendor") == "AuthenticAMD" || has_all(element, {"vendor", "familyid", "modelid"});
    return has_all(element, {"arch", "affinity"}) && (element.get("arch") != "x86_64" || knows_x86);
}

std::size_t drop_below(Element& holder, bool unsafe) {
    unsafe = unsafe || !is_complete(holder);
    std::size_t dropped =
        std::erase_if(holder.children, [&](const Element& child) { return unsafe && child.name == "nic"; });
    if (dropped > 0 && holder.name == "pci") {
        holder.set("class", std::string(ethernet_class));
    }
    for (Element& child : holder.children) {
        dropped += child.name == "pci" ? drop_below(child, unsafe) : 0;
    }
    return dropped;
}

}  // namespace

std::size_t drop_named_nics(Element& system, bool every_one) {
    std::size_t dropped = 0;
    for (Element& cpu : system.children) {
        dropped += drop_below(cpu, every_one);
    }
    return dropped;
}

}  // namespace topofile::nccl
