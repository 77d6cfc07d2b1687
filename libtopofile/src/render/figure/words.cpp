#include "render/figure/words.hpp"

#include <array>
#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/selector.hpp"

namespace topofile::drawing {
namespace {

struct Noun {
    Kind kind = Kind::unknown;
    std::string_view word;
};

constexpr std::array<Noun, 20> nouns{{
    {.kind = Kind::package, .word = "Package"},
    {.kind = Kind::die, .word = "Die"},
    {.kind = Kind::cluster, .word = "Cluster"},
    {.kind = Kind::group, .word = "Group"},
    {.kind = Kind::core, .word = "Core"},
    {.kind = Kind::cpu, .word = "CPU"},
    {.kind = Kind::numa, .word = "NUMA node"},
    {.kind = Kind::dimm, .word = "DIMM"},
    {.kind = Kind::host_bridge, .word = "Host bridge"},
    {.kind = Kind::cxl_region, .word = "CXL region"},
    {.kind = Kind::cxl_memdev, .word = "CXL memory"},
    {.kind = Kind::net, .word = "Interface"},
    {.kind = Kind::rdma, .word = "RDMA device"},
    {.kind = Kind::cxi, .word = "Slingshot device"},
    {.kind = Kind::block, .word = "Disk"},
    {.kind = Kind::nvme, .word = "NVMe controller"},
    {.kind = Kind::dax, .word = "DAX device"},
    {.kind = Kind::drm, .word = "Graphics device"},
    {.kind = Kind::compute, .word = "Accelerator"},
    {.kind = Kind::accel, .word = "Accelerator"},
}};

std::string_view bridge_noun(Object bridge) {
    const auto type = bridge.get(attr::port_type);
    if (type == "root_port") {
        return "Root port";
    }
    if (type == "downstream_port") {
        return "Switch port";
    }
    if (type == "pcie_to_pci" || type == "pci_to_pcie") {
        return "PCI bridge";
    }
    if (children_of_kind(bridge, Kind::pci).size() < 2 && !type) {
        return "PCI bridge";
    }
    return bridge.get(attr::cxl_role) ? "CXL switch" : "PCIe switch";
}

std::string_view function_noun(Object function) {
    if (is_virtual_function(function)) {
        return "Virtual function";
    }
    switch (role_of(function)) {
        case Role::gpu:
            return "GPU";
        case Role::nic:
            return "NIC";
        case Role::drive:
            return "Drive";
        case Role::accelerator:
            return "Accelerator";
        case Role::cxl_memory:
            return "CXL memory";
        case Role::gpu_switch:
            return function.get(attr::subtype).value_or("NVSwitch");
        case Role::bridge:
            return bridge_noun(function);
        case Role::other:
            break;
    }
    return "Device";
}

/// How many ranges from the first have one length and one distance between them.
std::size_t steady_run(std::span<const CpuSet::Range> ranges) {
    std::size_t run = 1;
    while (run < ranges.size() && ranges[run].last - ranges[run].first == ranges[0].last - ranges[0].first &&
           ranges[run].first - ranges[run - 1].first == ranges[1].first - ranges[0].first) {
        ++run;
    }
    return run;
}

/// True if a bridge's own link is the one that leads down to `device`, and not its uplink.
bool faces_down(Object bridge, Object device) {
    const auto type = bridge.get(attr::port_type);
    return type ? type == "root_port" || type == "downstream_port"
                : device.parent() == bridge && role_of(device) != Role::bridge;
}

}  // namespace

std::string text_of(Object object, Key<std::string> key) { return std::string(object.get(key).value_or("")); }

std::string bytes_of(Object object, Key<std::uint64_t> key, std::string_view suffix) {
    const auto bytes = object.get(key);
    return bytes ? format_bytes(*bytes).append(suffix) : "";
}

std::string model_of(Object object) {
    return text_of(object, attr::model).find_first_not_of(" 0123456789") == std::string::npos ? ""
                                                                                              : product_name(object);
}

std::string phrases(const std::vector<std::string>& parts) {
    std::string line;
    for (const std::string& part : parts) {
        if (!part.empty()) {
            line += line.empty() ? "" : phrase_separator;
            line += part;
        }
    }
    return line;
}

std::string number_list(const CpuSet& numbers) {
    constexpr std::size_t shortest_elision = 6;
    std::string text;
    const auto add = [&](CpuSet::Range range) {
        text += text.empty() ? "" : ",";
        text += range.first == range.last ? fmt::to_string(range.first) : fmt::format("{}-{}", range.first, range.last);
    };
    for (auto ranges = numbers.ranges(); !ranges.empty();) {
        const std::size_t run = steady_run(ranges);
        add(ranges.front());
        if (run >= shortest_elision) {
            add(ranges[1]);
            text += ",...";
        }
        ranges = ranges.subspan(run >= shortest_elision ? run - 1 : 1);
    }
    return text;
}

std::string cpu_list(const CpuSet& cpus) {
    return cpus.empty() ? "" : (cpus.size() == 1 ? "CPU " : "CPUs ") + number_list(cpus);
}

std::string name_list(const std::vector<std::string>& names) {
    constexpr std::size_t most = 8;
    return names.size() > most ? fmt::format("{} ... {}", names.front(), names.back())
                               : fmt::to_string(fmt::join(names, ", "));
}

std::string os_name_list(const std::vector<std::string>& names) {
    constexpr std::size_t shortest_range = 3;
    std::vector<std::string> ranges;
    for (std::size_t at = 0; at < names.size();) {
        const std::string_view name = names[at];
        const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
        const auto first = parse_unsigned(name.substr(stem.size()));
        std::size_t run = 1;
        while (first && at + run < names.size() && names[at + run] == fmt::format("{}{}", stem, *first + run)) {
            ++run;
        }
        run = run < shortest_range ? 1 : run;
        ranges.push_back(run == 1 ? names[at] : fmt::format("{}-{}", name, *first + run - 1));
        at += run;
    }
    return name_list(ranges);
}

std::string noun_of(Object object) {
    if (object.kind() == Kind::pci) {
        return std::string(function_noun(object));
    }
    if (object.kind() == Kind::cache) {
        return "L" + selector_word(object).substr(1) + " cache";
    }
    if (const auto subtype = object.get(attr::subtype); subtype && object.kind() == Kind::group) {
        return std::string(*subtype);
    }
    const auto* const noun = std::ranges::find(nouns, object.kind(), &Noun::kind);
    return std::string(noun != nouns.end() ? noun->word : "Device");
}

std::string short_name(Object object) {
    if (kinds::cpu_tree.contains(object.kind()) || object.kind() == Kind::numa || object.kind() == Kind::dimm) {
        return fmt::format("{} {}", noun_of(object), selector_number(object));
    }
    const auto role = object.kind() == Kind::pci ? role_selector(object) : std::nullopt;
    return role ? fmt::format("{} {}", noun_of(object), role->substr(role->find(':') + 1)) : noun_of(object);
}

std::string chip_detail(Object object) {
    if (const auto alias = object.get(attr::alias)) {
        return std::string(*alias);
    }
    const auto address = object.get(attr::address);
    return address ? address->to_string() : object.selector();
}

std::string link_text(const Part& part) {
    if (part.parent->form != Form::hub || part.objects.front().kind() != Kind::pci) {
        return "";
    }
    const Object device = part.objects.front();
    if (is_virtual_function(device)) {
        return "SR-IOV";
    }
    // Emulators and some switches leave the figures of a port at zero.
    Object narrowest = device;
    const Object hub = part.parent->objects.front();
    for (Object above = *device.parent(); above.kind() == Kind::pci && !part.ghost; above = *above.parent()) {
        const auto rate = link_bytes_per_s(above);
        const auto least = link_bytes_per_s(narrowest);
        if (rate > 0 && (!least || rate < least) && (above != hub || faces_down(hub, device))) {
            narrowest = above;
        }
        if (above == hub) {
            break;
        }
    }
    return link_label(narrowest);
}

std::string locality_text(const Part& part) {
    const Object device = part.objects.front();
    const Part& holder = *part.parent;
    const bool below_pci = holder.form == Form::hub && holder.tone != Tone::cxl && holder.tone != Tone::memory;
    const Part* site = &holder;
    while (site->cpus == nullptr) {
        site = site->parent;
    }
    const CpuSet& near = near_cpus(device);
    if (part.ghost || near.empty() || device.kind() == Kind::cxl_region || device.kind() == Kind::numa ||
        near == (below_pci ? near_cpus(holder.objects.front()) : *site->cpus)) {
        return "";
    }
    const auto node = home_node(device);
    return "Near " + (node && node->cpus() == near ? short_name(*node) : cpu_list(near));
}

}  // namespace topofile::drawing
