#include "model/devices.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/text.hpp"
#include "model/slots.hpp"
#include "model/sources.hpp"
#include "model/store.hpp"
#include "model/versions.hpp"

namespace topofile {
namespace {

/// Devices that are not what their class says.
struct Impostor {
    std::uint64_t vendor = 0;
    /// The class that it claims, without the subclass.
    std::uint64_t claims = 0;
    std::uint64_t first_device = 0;
    std::uint64_t last_device = UINT16_MAX;
};
constexpr std::uint64_t storage = 0x01;
constexpr std::uint64_t network = 0x02;
constexpr std::uint64_t display = 0x03;
// clang-format off
constexpr auto impostors = std::to_array<Impostor>({
    // The endpoints by which Broadcom's PCIe switches are managed, and with which they hold a place for a card.
    {0x1000, storage, 0x00b2, 0x00b2}, {0x1000, storage, 0x02b0, 0x02b2}, {0x1000, network, 0x02b0, 0x02b2},
    // The consoles of management controllers: ATI's ES1000, Rage XL and Radeon 7000; Matrox, SMI, XGI, Huawei, ASPEED.
    {amd_vendor, display, 0x515e, 0x515e}, {amd_vendor, display, 0x4752, 0x4752}, {amd_vendor, display, 0x5159, 0x5159},
    {0x102b, display}, {0x126f, display}, {0x18ca, display}, {0x19e5, display}, {0x1a03, display},
    // Emulated consoles: Cirrus Logic, QEMU, Microsoft, VMware, Parallels, virtio, Red Hat, Amazon, VirtualBox.
    {0x1013, display}, {0x1234, display}, {0x1414, display}, {0x15ad, display}, {0x1ab8, display}, {0x1af4, display},
    {0x1b36, display}, {0x1d0f, display}, {0x80ee, display},
});
// clang-format on

bool is_impostor(Object function, std::uint64_t claims) {
    const auto vendor = function.get(attr::pci_vendor);
    const std::uint64_t device = function.get(attr::pci_device).value_or(0);
    return std::ranges::any_of(impostors, [&](const Impostor& row) {
        return row.vendor == vendor && row.claims == claims && device >= row.first_device && device <= row.last_device;
    });
}

bool has_child(Object object, KindSet kinds) {
    return std::ranges::any_of(object.children(), [kinds](Object child) { return kinds.contains(child.kind()); });
}

/// For a function whose class is unknown, or says little.
Role role_by_children(Object function) {
    if (has_child(function, {Kind::pci})) {
        return Role::bridge;
    }
    if (has_child(function, {Kind::cxl_memdev})) {
        return Role::cxl_memory;
    }
    if (has_child(function, {Kind::accel})) {
        return Role::accelerator;
    }
    // The direct data path of a ConnectX-8 calls itself a DMA controller.
    constexpr std::uint64_t dma_class = 0x0801;
    const auto code = function.get(attr::pci_class);
    if (code.value_or(dma_class) == dma_class && has_child(function, {Kind::net, Kind::rdma, Kind::cxi})) {
        return Role::nic;
    }
    if (code) {
        return Role::other;
    }
    if (function.get(attr::address) == hidden_nvswitch) {
        return Role::gpu_switch;
    }
    return has_child(function, {Kind::compute}) ? Role::gpu : Role::other;
}

}  // namespace

Role role_of(Object object) {
    const detail::Node& node = detail::Internals::node(object);
    return node.kind == Kind::pci ? static_cast<Role>(node.role) : Role::other;
}

Role infer_role(Object object) {
    if (object.get(attr::subtype) == "NVSwitch") {
        return Role::gpu_switch;
    }
    const std::uint64_t code = object.get(attr::pci_class).value_or(0);
    const auto vendor = object.get(attr::pci_vendor);
    switch (code) {
        case 0x0502:
            return Role::cxl_memory;
        case 0x0604:
        case 0x0609:
            return Role::bridge;
        case 0x0680:
            // NVSwitches have this class, and so do NVIDIA's old chipsets, whose device ids are lower.
            return vendor == nvidia_vendor && object.get(attr::pci_device).value_or(UINT16_MAX) >= 0x1ac0
                       ? Role::gpu_switch
                       : Role::other;
        case 0x0c06:
            return Role::nic;
        case 0x0b40:
            return Role::accelerator;
        default:
            break;
    }
    if (is_impostor(object, code >> 8)) {
        return Role::other;
    }
    switch (code >> 8) {
        case storage:
            // Intel's VMD calls itself a RAID controller, but is the way to other drives.
            return has_child(object, {Kind::host_bridge}) ? Role::other : Role::drive;
        case network:
            return Role::nic;
        case display:
            return Role::gpu;
        case 0x12:
            // AMD's Instinct GPUs have no display class, and RCCL's files may give no vendor.
            return vendor == amd_vendor || (!vendor && has_child(object, {Kind::compute})) ? Role::gpu
                                                                                           : Role::accelerator;
        default:
            return role_by_children(object);
    }
}

bool is_virtual_function(Object function) { return function.get(attr::physical_function).has_value(); }

std::optional<std::string> role_selector(Object function) {
    if (function.kind() != Kind::pci) {
        return std::nullopt;
    }
    const detail::Store& store = detail::Internals::store(function);
    const auto address = [](Object object) { return *object.get(attr::address); };
    for (const auto& [word, list] : {std::pair("gpu", &store.gpus), {"nic", &store.nics}, {"drive", &store.drives}}) {
        const auto same_address = std::ranges::equal_range(*list, address(function), {}, address);
        if (const auto found = std::ranges::find(same_address, function); found != same_address.end()) {
            return fmt::format("{}:{}", word, found - list->begin());
        }
    }
    return std::nullopt;
}

std::optional<Object> enclosing(Object object, Kind kind) {
    std::optional<Object> current = object;
    while (current && current->kind() != kind) {
        current = current->parent();
    }
    return current;
}

std::vector<Object> children_of_kind(Object object, Kind kind) {
    std::vector<Object> found;
    std::ranges::copy_if(object.children(), std::back_inserter(found),
                         [kind](Object child) { return child.kind() == kind; });
    return found;
}

Object function_of(Object object) {
    const bool os_device = kinds::os_devices.contains(object.kind()) || object.kind() == Kind::port;
    return os_device ? enclosing(object, Kind::pci).value_or(object) : object;
}

bool has_nvml_view(Object gpu) {
    return std::ranges::any_of(gpu.children(), [](Object view) { return view.get(attr::runtime) == "nvml"; });
}

bool has_rocm_view(Object gpu) {
    return std::ranges::any_of(gpu.children(), [](Object view) { return view.get(attr::runtime) == "rsmi"; });
}

std::vector<Object> partitions_of(Object gpu) {
    const std::vector<Object> views = children_of_kind(gpu, Kind::compute);
    // The management libraries come first: unlike CUDA's and OpenCL's, their numbers ignore the environment.
    for (const std::string_view runtime : {"rsmi", "nvml", "levelzero", "cuda"}) {
        std::vector<Object> parts;
        std::ranges::copy_if(views, std::back_inserter(parts), [&](Object view) {
            // Level Zero lists the whole GPU, ze0, beside its tiles, ze0.0 and ze0.1.
            const bool whole =
                runtime == "levelzero" && view.get(attr::name).value_or("").find('.') == std::string::npos;
            return view.get(attr::runtime) == runtime && !whole;
        });
        if (parts.size() > 1) {
            return parts;
        }
    }
    return {};
}

bool is_kept_for_guest(Object function) {
    // Some devices have a vfio driver of their own, such as mlx5_vfio_pci.
    return function.get(attr::driver).value_or("").find("vfio") != std::string_view::npos;
}

std::vector<Object> compute_devices(Object gpu) {
    if (is_kept_for_guest(gpu) || gpu.get(attr::gpu_state) == "excluded") {
        return {};
    }
    const std::vector<Object> parts = partitions_of(gpu);
    return parts.empty() ? std::vector{gpu} : parts;
}

bool is_empty_slot(Object object) {
    if (object.kind() != Kind::dimm || object.get(attr::size)) {
        return object.kind() == Kind::dimm && object.get(attr::size) == 0U;
    }
    // Older hwloc gives no size, and lists each slot for which firmware has any words at all.

    const auto vendor = object.get(attr::vendor);
    const auto model = object.get(attr::model);

    return (vendor || model) && says_nothing(vendor) && says_nothing(model);
}

Object card_called(Object object) {
    const Object function = function_of(object);
    const auto alike = std::ranges::count_if(function.children(), [&](Object sibling) {
        return sibling.kind() == object.kind() && sibling.get(attr::runtime) == object.get(attr::runtime);
    });
    return alike == 1 || object.kind() == Kind::drm ? function : object;
}

bool is_ata_controller(Object function) {
    constexpr std::uint64_t ide_class = 0x0101;
    constexpr std::uint64_t sata_class = 0x0106;
    return function.get(attr::pci_class) == ide_class || function.get(attr::pci_class) == sata_class;
}

bool is_remote_disk(Object object) { return object.get(attr::transport).has_value(); }

bool may_be_remote(Object disk) {
    return disk.kind() == Kind::block && disk.parent()->kind() == Kind::machine &&
           disk.get(attr::name).value_or("").starts_with("sd") &&
           (!sees(disk, Sight::own_gaps) || reader_version_of(disk) == 0);
}

bool has_gpu_memory_nodes(const Topology& topology) {
    const auto is_nvidia = [](Object gpu) { return gpu.get(attr::pci_vendor) == nvidia_vendor; };
    // Under MIG the driver does not say which nodes are its own.
    return std::ranges::any_of(topology.all(Kind::numa), is_gpu_memory) ||
           (topology.machine().get(attr::architecture) == "aarch64" && std::ranges::any_of(topology.gpus(), is_nvidia));
}

bool may_be_gpu_memory(Object node) {
    const std::string_view kind = node.get(attr::memory_kind).value_or("gpu");
    return node.kind() == Kind::numa && node.cpus().empty() && (kind == "gpu" || kind == "dram" || kind == "hbm");
}

bool is_online_for_gpu(Object node) {
    return node.get(attr::gpu_memory_state) == "online" || node.get(attr::gpu_memory_state) == "online_failed";
}

bool is_power(Object machine) { return machine.get(attr::architecture).value_or("").starts_with("ppc"); }

bool is_unlisted_gpu(Object function) {
    // With only its class to go by, an Instinct GPU is an accelerator.
    return is_link_end(function) && (role_of(function) == Role::gpu || role_of(function) == Role::accelerator);
}

bool is_nvme_function(Object function) { return function.get(attr::pci_class) == 0x0108U; }

bool is_emulated(Object bridge) {
    // QEMU's own ports, Amazon's and VMware's; then the switch and the root port that QEMU imitates.
    const auto vendor = bridge.get(attr::pci_vendor);
    const auto device = bridge.get(attr::pci_device);
    return vendor == 0x1b36U || vendor == 0x1d0fU || vendor == 0x15adU ||
           (vendor == 0x104cU && (device == 0x8232U || device == 0x8233U)) ||
           (vendor == intel_vendor && device == 0x3420U);
}

bool has_dies_without_memory(Object package) {
    const std::string_view model = package.get(attr::model).value_or("");
    return model.find("Threadripper") != model.npos;
}

bool is_dead_controller(Object controller) {
    const std::string_view state = controller.get(attr::controller_state).value_or("");
    return state == "dead" || state.starts_with("deleting");
}

std::optional<std::uint64_t> largest_bar(Object function) {
    const auto* const sizes = function.get(attr::bar_sizes);
    return sizes != nullptr && !sizes->empty() ? std::optional(std::ranges::max(*sizes)) : std::nullopt;
}

}  // namespace topofile
