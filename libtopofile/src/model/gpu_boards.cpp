#include "model/gpu_boards.hpp"

#include <algorithm>

#include "model/affinity.hpp"
#include "model/devices.hpp"
#include "model/gpu_products.hpp"
#include "model/pcie_link.hpp"
#include "model/sources.hpp"

namespace topofile {

std::optional<Object> real_port_of(Object gpu) {
    std::optional<Object> port = link_of(gpu).port;
    const auto is_own = [gpu](Object bridge) { return bridge.get(attr::pci_vendor) == gpu.get(attr::pci_vendor); };
    if (port && is_own(*port) && is_switch(*port->parent())) {
        port = link_of(*port->parent()).port;
    }
    return port && !is_emulated(*port) && !is_invented(*port) ? port : std::nullopt;
}

std::size_t board_size(Object gpu, std::size_t count, bool beside_nvswitches) {
    // POWER9 and Aurora's blades have three to each processor.
    const bool in_threes = gpu.get(attr::pci_vendor) == intel_vendor || is_power(machine_of(gpu)) ||
                           (!machine_of(gpu).get(attr::architecture) && built_in_links(gpu, false) == "NVLinks" &&
                            link_of(gpu).width.limit < 16U);
    if (beside_nvswitches && count < hgx_gpus) {
        return hgx_gpus;
    }
    return count <= 2 || (in_threes && count % 3 == 0) ? count : (count + 3) / 4 * 4;
}

std::vector<Object> nvswitches_in(const Topology& topology) {
    std::vector<Object> found;
    std::ranges::copy_if(topology.all(Kind::pci), std::back_inserter(found), [](Object function) {
        return role_of(function) == Role::gpu_switch && !is_link_end(function);
    });
    return found;
}

}  // namespace topofile
