#include "model/gpu_products.hpp"

#include <algorithm>
#include <array>

#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/pci_tree.hpp"
#include "model/store.hpp"
#include "model/twins.hpp"

namespace topofile {
namespace {

// clang-format off
constexpr auto nvidia_modules = std::to_array<std::uint64_t>({
    0x15f9, 0x1db1, 0x1db5, 0x1db8, 0x1df5,  // P100, V100
    0x20b0, 0x20b2, 0x20b3, 0x20f3,          // A100, A800
    0x2324, 0x2329, 0x2330, 0x2335, 0x2339,  // H800, H20, H100, H200
    0x2901, 0x2941,                          // B200, GB200
});
constexpr auto steady_nvidia_cards = std::to_array<std::uint64_t>({
    0x15f7, 0x15f8, 0x1db4, 0x1db6, 0x1df6,  // P100, V100
    0x20b5, 0x20f1, 0x20f5,                  // A100, A800
    0x2321, 0x2322, 0x2331, 0x233b,          // H100, H800, H200
});
// K80, M10, M60, A16
constexpr auto nvidia_cards_of_several = std::to_array<std::uint64_t>({0x102d, 0x13bd, 0x13f2, 0x25b6});
// MI250X, MI250
constexpr auto older_amd_modules = std::to_array<std::uint64_t>({0x7408, 0x740c});
constexpr auto divisible_amd_modules = std::to_array<std::uint64_t>({
    0x74a0, 0x74a1, 0x74a2, 0x74a5,  // MI300A, MI300X, MI308X, MI325X
    0x75a0, 0x75a3,                  // MI350X, MI355X
});
// Max 1550 and 1350
constexpr auto intel_modules = std::to_array<std::uint64_t>({0x0bd5, 0x0bd6, 0x0bd7, 0x0bd8});
// clang-format on

constexpr std::uint64_t vga_class = 0x0300;

bool is_one_of(Object gpu, std::uint64_t vendor, std::span<const std::uint64_t> devices) {
    return gpu.get(attr::pci_vendor) == vendor &&
           std::ranges::count(devices, gpu.get(attr::pci_device).value_or(0)) > 0;
}

}  // namespace

bool is_integrated(Object gpu) {
    return gpu.get(attr::pci_vendor) == intel_vendor && gpu.kind() == Kind::pci &&
           card_of(gpu) == PciAddress{.device = 2};
}

unsigned stacks_in(Object gpu) { return is_one_of(gpu, intel_vendor, intel_modules) ? 2 : 1; }

bool can_be_partitioned(Object gpu) {
    return gpu.get(attr::partition_mode) || is_one_of(gpu, amd_vendor, divisible_amd_modules) ||
           (gpu.get(attr::pci_vendor) == amd_vendor && !partitions_of(gpu).empty());
}

std::string_view built_in_links(Object gpu, bool beside_nvswitches) {
    constexpr std::uint64_t without_display = 0x0302;
    if (role_of(gpu) != Role::gpu) {
        return {};
    }
    if (is_one_of(gpu, nvidia_vendor, nvidia_modules) ||
        (gpu.get(attr::pci_vendor) == nvidia_vendor &&
         ((beside_nvswitches && gpu.get(attr::pci_class) == without_display) ||
          product_name(gpu).find("SXM") != std::string::npos))) {
        return "NVLinks";
    }
    if (is_one_of(gpu, amd_vendor, older_amd_modules) || is_one_of(gpu, amd_vendor, divisible_amd_modules)) {
        return "xGMI links";
    }
    return is_one_of(gpu, intel_vendor, intel_modules) ? "Xe Links" : "";
}

bool is_module(Object gpu) { return !built_in_links(gpu, false).empty(); }

bool keeps_link_speed(Object gpu) {
    return is_one_of(gpu, nvidia_vendor, steady_nvidia_cards) || built_in_links(gpu, false) == "NVLinks";
}

bool narrows_when_idle(Object gpu) {
    return gpu.get(attr::pci_vendor) == amd_vendor && gpu.get(attr::pci_class) == vga_class;
}

bool is_for_data_centres(Object function) {
    const Role role = role_of(function);
    return role == Role::accelerator || (role == Role::gpu && !is_integrated(function) &&
                                         (function.get(attr::pci_class) != vga_class || keeps_link_speed(function)));
}

bool shares_its_card(Object gpu) { return is_one_of(gpu, nvidia_vendor, nvidia_cards_of_several); }

bool has_failed_to_start(Object gpu) {
    if (gpu.get(attr::gpu_state) != "unstarted") {
        return false;
    }
    int lead = 0;
    for (const Object other : detail::Internals::store(gpu).gpus) {
        if (const auto state = other.get(attr::gpu_state); state && card_model_of(other) == card_model_of(gpu)) {
            lead += state == "started" ? 1 : -1;
        }
    }
    return lead > 0;
}

}  // namespace topofile
