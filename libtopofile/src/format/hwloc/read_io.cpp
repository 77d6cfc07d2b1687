// Host bridges, PCI functions and OS devices.
#include <algorithm>
#include <fmt/format.h>

#include "base/text.hpp"
#include "format/hwloc/reading.hpp"
#include "format/hwloc/vocabulary.hpp"

namespace topofile::hwloc {
namespace {

/// The hex numbers in text such as `0000:[04-0f]`, whose punctuation must be `pattern`: `:[-]`. Blanks do not count.
std::optional<std::vector<std::uint64_t>> hex_fields(std::string_view text, std::string_view pattern) {
    std::vector<std::uint64_t> fields;
    std::string punctuation;
    while (!text.empty()) {
        const std::size_t length = std::min(text.find_first_of(" :[]-"), text.size());
        if (length == 0) {
            punctuation += trim(text.substr(0, 1));
        } else if (const auto field = parse_hex(text.substr(0, length))) {
            fields.push_back(*field);
        } else {
            return std::nullopt;
        }
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return punctuation == pattern ? std::optional(std::move(fields)) : std::nullopt;
}

struct BusRange {
    std::uint32_t domain = 0;
    std::uint8_t first = 0;
    std::uint8_t last = 0;
};

std::optional<BusRange> read_bus_range(const Element& element) {
    const auto text = element.text("bridge_pci");
    if (!text) {
        return std::nullopt;
    }
    const auto fields = hex_fields(*text, ":[-]");
    if (!fields || fields->size() != 3 || (*fields)[0] > UINT32_MAX || std::max((*fields)[1], (*fields)[2]) > 0xff) {
        element.reject("bridge_pci", "a domain and a range of buses, such as 0000:[04-0f]");
        return std::nullopt;
    }
    return BusRange{.domain = static_cast<std::uint32_t>((*fields)[0]),
                    .first = static_cast<std::uint8_t>((*fields)[1]),
                    .last = static_cast<std::uint8_t>((*fields)[2])};
}

void read_ids(const Element& element, ObjectBuilder function) {
    constexpr std::array keys{attr::pci_class,     attr::pci_vendor,   attr::pci_device,   attr::pci_subvendor,
                              attr::pci_subdevice, attr::pci_revision, attr::pci_interface};
    const auto text = element.text("pci_type");
    if (!text) {
        return;
    }
    const auto ids = hex_fields(*text, "[:][:]").value_or(std::vector<std::uint64_t>());
    bool sound = ids.size() == keys.size() || ids.size() == keys.size() - 1;
    for (std::size_t index = 0; sound && index < ids.size(); ++index) {
        sound = ids[index] <= spec_of(keys[index].id).max;
    }
    if (!sound) {
        element.reject("pci_type", "a class, ids and a revision, such as 0200 [8086:10c9] [003c:003f] 01");
        return;
    }
    // No vendor has the id 0, so zeros are what hwloc could not read.
    const bool has_ids = ids[1] != 0;
    const bool has_subsystem = ids[3] != 0 || ids[4] != 0;
    const std::array known{has_ids || ids[0] != 0,    has_ids, has_ids, has_subsystem, has_subsystem,
                           ids[5] != unread_revision, true};
    for (std::size_t index = 0; index < ids.size(); ++index) {
        if (known[index]) {
            function.set(keys[index], ids[index]);
        }
    }
}

void note_locality(Reading& reading, ObjectBuilder object, const Place& place) {
    if (place.anchor && place.anchor->cpus) {
        reading.localities.push_back(
            {.object = object, .cpus = *place.anchor->cpus, .nodes = place.anchor->nodes.value_or(CpuSet())});
    }
}

/// A file without bridges has its functions directly below CPUs, and each bus then stands for a root bus.
ObjectBuilder host_bridge_for(Reading& reading, std::uint32_t domain, std::uint8_t bus, const Place& place, Offset at) {
    const auto found = reading.host_bridges.find({domain, bus});
    if (found != reading.host_bridges.end()) {
        return found->second;
    }
    const ObjectBuilder bridge = reading.builder.machine().add(Kind::host_bridge, at);
    bridge.set(attr::domain, domain);
    bridge.set(attr::bus, bus);
    note_locality(reading, bridge, place);
    reading.host_bridges.emplace(std::pair(domain, bus), bridge);
    return bridge;
}

std::optional<ObjectBuilder> read_host_bridge(Reading& reading, Source& source, const Place& place) {
    const auto buses = read_bus_range(source.element);
    if (!source.element.require("bridge_pci") || !buses) {
        return std::nullopt;
    }
    const ObjectBuilder bridge = host_bridge_for(reading, buses->domain, buses->first, place, source.element.at());
    bridge.set(attr::subordinate_bus, buses->last);
    give_rest(reading, source, bridge);
    return bridge;
}

std::optional<ObjectBuilder> read_function(Reading& reading, Source& source, const Place& place) {
    const Element& element = source.element;
    if (!element.require("pci_busid")) {
        return std::nullopt;
    }
    const auto address = PciAddress::parse(*element.text("pci_busid"));
    if (!address) {
        element.reject("pci_busid", "a PCI address such as 0000:3b:00.0");
        return std::nullopt;
    }
    const ObjectBuilder parent = place.io_parent
                                     ? *place.io_parent
                                     : host_bridge_for(reading, address->domain, address->bus, place, element.at());
    const ObjectBuilder function = parent.add(Kind::pci, element.at());
    reading.functions.emplace(*address, function);
    function.set(attr::address, address);
    read_ids(element, function);
    if (const auto buses = read_bus_range(element)) {
        function.set(attr::secondary_bus, buses->first);
        function.set(attr::subordinate_bus, buses->last);
    }
    const double link = element.real("pci_link_speed").value_or(0);
    // hwloc 1 named a function by joining these infos.
    if (source.name && source.name->starts_with(source.infos.find("PCIVendor").value_or("\n"))) {
        source.name.reset();
    }
    give_rest(reading, source, function);
    if (link > 0 && !(function.find(attr::link_speed) && function.find(attr::link_width))) {
        function.set(attr::link_bandwidth, link);
    }
    return function;
}

/// The infos `Port1State` and `Port1LID` become a `port`.
void read_ports(Reading& reading, Infos& infos, ObjectBuilder rdma) {
    constexpr std::uint64_t highest_port = 255;
    std::map<std::uint64_t, ObjectBuilder> ports;
    infos.take_if([&](const Infos::Info& info) {
        const std::string_view prefix = info.name.starts_with("Port") ? "Port" : "topofile.port";
        const std::string_view rest = info.name.starts_with(prefix) ? info.name.substr(prefix.size()) : "";
        const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
        const auto id = parse_unsigned(digits);
        if (!id || *id > highest_port) {
            return false;
        }
        if (!ports.contains(*id)) {
            ports.emplace(*id, rdma.add(Kind::port, info.at)).first->second.set(attr::id, id);
        }
        const std::string_view field = rest.substr(digits.size());
        const std::uint64_t state = parse_unsigned(trim(info.value)).value_or(port_states.size());
        if (field == "State" && state < port_states.size()) {
            ports.at(*id).set(attr::state, port_states[state]);
            return true;
        }
        if (field == "LID") {
            ports.at(*id).set(attr::fabric_address, trim(info.value));
        }
        return field == "LID";
    });
    for (const auto& [id, port] : ports) {
        infos.give_part(fmt::format("port{}", id), port, reading.problems);
    }
}

/// hwloc leaves out the size that is 0.
void complete_capacities(ObjectBuilder memdev) {
    const bool has_ram = memdev.find(attr::ram_size) != nullptr;
    if (has_ram != (memdev.find(attr::pmem_size) != nullptr)) {
        memdev.set(has_ram ? attr::pmem_size : attr::ram_size, 0);
    }
}

}  // namespace

std::optional<ObjectBuilder> read_pci(Reading& reading, Source& source, const Place& place) {
    const auto sides = source.element.text("bridge_type");
    if (sides && sides != "0-1" && sides != "1-1") {
        source.element.reject("bridge_type", "0-1 or 1-1");
    }
    const bool is_host = source.type.type == Type::bridge && (sides == "0-1" || !source.element.text("pci_busid"));
    return is_host ? read_host_bridge(reading, source, place) : read_function(reading, source, place);
}

ObjectBuilder read_os_device(Reading& reading, Source source, const Place& place) {
    source.element.require("osdev_type");
    const DeviceSpec& spec = device_spec(source.element.number("osdev_type").value_or(0), reading.version,
                                         source.name.value_or(""), source.subtype.value_or(""));
    const bool on_function = place.io_parent && place.io_parent->kind() == Kind::pci;
    const ObjectBuilder parent = on_function ? *place.io_parent : reading.builder.machine();
    const ObjectBuilder device = parent.add(spec.kind, source.element.at());
    if (!on_function) {
        note_locality(reading, device, place);
    }
    if (source.subtype == spec.subtype) {
        source.subtype.reset();
    }
    if (!spec.runtime.empty()) {
        device.set(attr::runtime, spec.runtime);
    } else if (spec.kind == Kind::compute && source.subtype) {
        device.set(attr::runtime, to_lower(*source.subtype));
    }
    if (spec.kind == Kind::dax) {
        reading.dax_devices.push_back({.object = device, .source = std::move(source)});
        return device;
    }
    if (spec.kind == Kind::rdma) {
        read_ports(reading, source.infos, device);
    }
    give_rest(reading, source, device);
    if (spec.kind == Kind::cxl_memdev) {
        complete_capacities(device);
        reading.memdevs.emplace(parent.index(), device);
    }
    return device;
}

void set_localities(Reading& reading) {
    std::unordered_map<std::uint64_t, const CpuSet*> cpus_of_node;
    std::unordered_map<std::uint32_t, std::uint64_t> node_of_cpu;
    CpuSet far_nodes;
    for (const PendingMemory& pending : reading.nodes) {
        const std::uint64_t id = *pending.object.find(attr::id);
        if (pending.source.cpus == CpuSet()) {
            far_nodes.add(static_cast<std::uint32_t>(id));
        }
        for (const std::uint32_t cpu : *cpus_of_node.emplace(id, pending.object.find(attr::cpus)).first->second) {
            node_of_cpu.emplace(cpu, id);
        }
    }
    const auto node_holding = [&](const PendingLocality& io) -> std::optional<std::uint64_t> {
        // In a file that was cut down to some CPUs, the others' nodes and devices stay, with empty sets.
        if (io.cpus.empty()) {
            const CpuSet nodes = io.nodes & far_nodes;
            return nodes.size() == 1 ? std::optional(nodes.first()) : std::nullopt;
        }
        const auto found = node_of_cpu.find(io.cpus.first());
        const bool holds_all = found != node_of_cpu.end() && cpus_of_node.at(found->second)->includes(io.cpus);
        return holds_all ? std::optional(found->second) : std::nullopt;
    };
    for (const PendingLocality& io : reading.localities) {
        if (io.object.find(attr::numa_node) || io.object.find(attr::local_cpus)) {
            continue;
        }
        const auto node = node_holding(io);
        io.object.set(attr::numa_node, node);
        if (!node || *cpus_of_node.at(*node) != io.cpus) {
            io.object.set(attr::local_cpus, io.cpus);
        }
    }
}

}  // namespace topofile::hwloc
