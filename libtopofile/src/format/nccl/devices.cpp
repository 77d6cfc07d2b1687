#include "format/nccl/devices.hpp"

#include <algorithm>
#include <cmath>

#include "base/cpu_mask.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "format/nccl/capacity.hpp"
#include "format/nccl/conventions.hpp"
#include "model/affinity.hpp"
#include "model/pcie_link.hpp"

namespace topofile::nccl {
namespace {

struct Lanes {
    std::optional<double> speed;
    std::optional<std::uint64_t> width;
};

/// hwloc gives only the product of speed and width. That is also all that NCCL uses, so any pair that fits will do.
Lanes link_carrying(double bytes_per_s) {
    Lanes best;
    double best_error = 0.1 * bytes_per_s;
    for (const std::uint64_t width : {16, 8, 4, 2, 1}) {
        for (const double speed : {2.5, 5.0, 8.0, 16.0, 32.0, 64.0}) {
            if (const double error = std::abs(pcie_bytes_per_s(speed, width) - bytes_per_s); error < best_error) {
                best = {.speed = speed, .width = width};
                best_error = error;
            }
        }
    }
    return best;
}

Lanes lanes_of(const PcieLink& link) {
    if (link.bytes_per_s && !link.speed.trained && !link.width.trained) {
        return link_carrying(*(link.may_idle() ? link.full_bytes_per_s() : link.bytes_per_s));
    }
    // A job will find an idle link at the speed that both ends can do.
    const auto speed = link.may_idle() && link.speed.limit ? link.speed.limit : link.speed.trained;
    return {.speed = speed > 0.0 ? speed : std::nullopt,
            .width = link.width.trained > 0U ? link.width.trained : std::nullopt};
}

/// NCCL shifts CPUID's extended family by four bits where Linux adds it, so family 25 is 175.
std::uint64_t family_id(std::uint64_t family) { return family < 15 ? family : 15 + ((family - 15) << 4); }

/// The first that any runtime reports.
template <class T>
auto of_any_runtime(Object function, Key<T> key) -> decltype(function.get(key)) {
    for (const Object compute : children_of_kind(function, Kind::compute)) {
        if (const auto value = compute.get(key)) {
            return value;
        }
    }
    return std::nullopt;
}

std::optional<std::uint64_t> number_after(std::optional<std::string_view> text, std::string_view prefix) {
    return text && text->starts_with(prefix) ? parse_unsigned(text->substr(prefix.size())) : std::nullopt;
}

std::optional<std::uint64_t> guid_of(Object device) {
    std::string digits(device.get(attr::system_guid).value_or(""));
    std::erase(digits, ':');
    const auto guid = parse_hex(digits);
    return guid ? std::optional(swap_guid(*guid)) : std::nullopt;
}

}  // namespace

std::vector<Object> numbered_gpus(Object function) {
    std::vector<Object> views = children_of_kind(function, Kind::compute);
    std::erase_if(views,
                  [](Object view) { return view.get(attr::runtime) != "nvml" && view.get(attr::runtime) != "rsmi"; });
    return views;
}

Element cpu_element(const Topology& topology, std::optional<Object> node) {
    Element cpu{.name = "cpu"};
    cpu.set("numaid", node ? std::to_string(*node->get(attr::id)) : "-1");
    if (node && !node->cpus().empty() && kernel_mask(node->cpus()).size() <= longest_string) {
        cpu.set("affinity", kernel_mask(node->cpus()));
    }
    const auto architecture =
        std::ranges::find(architectures, topology.machine().get(attr::architecture).value_or(""), &Architecture::uname);
    if (architecture != architectures.end()) {
        cpu.set("arch", std::string(architecture->nccl));
    }
    // NCCL looks for the model only where the family is missing too.
    if (const auto packages = topology.all(Kind::package);
        !packages.empty() && packages[0].get(attr::cpu_family) && packages[0].get(attr::cpu_model_number)) {
        cpu.set("familyid", std::to_string(family_id(*packages[0].get(attr::cpu_family))));
        cpu.set("modelid", packages[0].get(attr::cpu_model_number));
        cpu.set("vendor", packages[0].get(attr::vendor));
    }
    if (node) {
        cpu.restore(*node);
    }
    return cpu;
}

void describe_function(Element& pci, Object function) {
    const auto interface = function.get(attr::pci_interface);
    // The reader gives a class, but no interface, to a switch that had neither.
    const bool assumed = !interface && machine_of(function).get(attr::source) == "nccl";
    if (const auto code = function.get(attr::pci_class); code && !assumed) {
        pci.set("class", fmt::format("0x{:04x}{:02x}", *code, interface.value_or(0)));
    }
    for (const IdAttribute& id : pci_ids) {
        pci.set(id.name, function.get(id.key), "0x{:04x}");
    }
    const Lanes link = lanes_of(link_of(function));
    pci.set("link_speed", link.speed, "{:.1f} GT/s PCIe");
    pci.set("link_width", link.width);
    pci.restore(function);
}

Element gpu_element(Object function, std::optional<Object> numbered, bool rccl) {
    Element gpu{.name = "gpu"};
    if (numbered) {
        gpu.set("dev", number_after(numbered->get(attr::name), *numbered->get(attr::runtime)));
    }
    gpu.set("sm", rccl ? of_any_runtime(function, attr::compute_units)
                       : number_after(of_any_runtime(function, attr::gpu_architecture), "sm_"));
    if (numbered) {
        gpu.restore(*numbered);
    }
    if (rccl) {
        gpu.set("gcn", of_any_runtime(function, attr::gpu_architecture));
    }
    return gpu;
}

void append_nets(Element& nic, Object device) {
    std::vector<Object> ports = children_of_kind(device, Kind::port);
    if (ports.empty()) {
        ports.push_back(device);
    }
    for (const Object port : ports) {
        Element net{.name = "net"};
        net.set("name", device.get(attr::name));
        net.set("speed", port.get(attr::rate));
        net.set("port", port.get(attr::id));
        net.set("guid", guid_of(device), "{:#x}");
        net.restore(port);
        nic.children.push_back(std::move(net));
    }
}

}  // namespace topofile::nccl
