#include <array>
#include <fmt/format.h>

#include "capture/probes/class_devices.hpp"
#include "capture/probes/probes.hpp"

namespace topofile::sysfs {
namespace {

constexpr std::uint64_t memory_device_class = 0x0502;
constexpr std::uint64_t most_ways = 16;
constexpr std::uint64_t cxl_bandwidth_unit = 1'000'000;

std::optional<std::string> parse_mode(std::string_view text) {
    const bool known = text == "ram" || text == "pmem" || text == "mixed" || text == "none";
    return known ? std::optional<std::string>(text) : std::nullopt;
}

std::optional<std::string> read_mode(const Dir& dir) {
    return dir.read_as("mode", "ram, pmem, mixed or none", parse_mode);
}

void read_interleave(const Dir& dir, ObjectBuilder object) {
    object.set(attr::ways, dir.read_unsigned("interleave_ways", most_ways));
    object.set(attr::granularity, dir.read_unsigned("interleave_granularity"));
}

/// Without a DVSEC, which needs root, the class is all that tells the type.
void mark_device(ObjectBuilder function) {
    function.set(attr::cxl_role, "device");
    const std::uint64_t* const pci_class = function.find(attr::pci_class);
    if (function.find(attr::cxl_type) == nullptr && pci_class != nullptr) {
        function.set(attr::cxl_type, *pci_class == memory_device_class ? 3 : 2);
    }
}

/// Marks the ports between a device and a CXL host bridge or root port, which no driver does for an unclaimed card.
/// A CXL 1.1 device has none. A card in a plain PCIe slot runs as PCIe, and marks nothing.
void mark_path(ObjectBuilder device) {
    std::vector<ObjectBuilder> ports;
    std::optional<ObjectBuilder> above = device.parent();
    for (; above && above->kind() == Kind::pci; above = above->parent()) {
        ports.push_back(*above);
    }
    if (!ports.empty() && ports.back().find(attr::cxl_role) == nullptr && above->find(attr::cxl_role) == nullptr) {
        return;
    }
    above->set(attr::cxl_role, "host_bridge");
    for (std::size_t depth = 0; depth < ports.size(); ++depth) {
        const ObjectBuilder port = ports[ports.size() - 1 - depth];
        if (port.find(attr::cxl_role) == nullptr) {
            port.set(attr::cxl_role, depth == 0 ? "root_port" : depth % 2 == 1 ? "upstream_port" : "downstream_port");
        }
    }
}

class Fabric {
public:
    explicit Fabric(Survey& survey) : survey_(survey), bus_(survey.root / "sys/bus/cxl/devices") {}

    void add_all() {
        for (const Dir::Numbered& entry : bus_.numbered("mem")) {
            add_memdev(entry.name);
        }
        for (const std::string_view kind : {"root", "port"}) {
            for (const Dir::Numbered& entry : bus_.numbered(kind)) {
                mark_ports(bus_ / entry.name, kind == "root");
            }
        }
        for (const auto& [address, function] : survey_.functions) {
            const std::uint64_t* const pci_class = function.object.find(attr::pci_class);
            if (pci_class != nullptr && *pci_class == memory_device_class) {
                mark_device(function.object);
            }
            if (const std::string* const role = function.object.find(attr::cxl_role); role && *role == "device") {
                mark_path(function.object);
            }
        }
        for (const Dir::Numbered& entry : bus_.numbered("region")) {
            add_region(entry.name);
        }
        for (const std::string& name : bus_.names("decoder")) {
            add_decoder(name);
        }
        for (const auto& [name, region] : survey_.cxl_regions) {
            if (const auto window = windows_.find((bus_ / name).parent().name()); window != windows_.end()) {
                region.object.refer(attr::window, window->second);
            }
        }
    }

private:
    struct Memdev {
        ObjectBuilder object;
        const PciFunction* function = nullptr;
    };

    void add_memdev(const std::string& name) {
        const Dir dir = bus_ / name;
        if (!dir) {
            return;
        }
        const PciFunction* const function = survey_.owner_of(dir);
        const ObjectBuilder memdev =
            add_device(survey_, {.name = name, .dir = dir, .function = function}, Kind::cxl_memdev);
        memdev.set(attr::ram_size, dir.read_hex("ram/size"));
        memdev.set(attr::pmem_size, dir.read_hex("pmem/size"));
        dir.copy_text("firmware_version", memdev, attr::firmware);
        if (const auto serial = dir.read_text("serial", leave_out); serial != "0x0" && serial != "0") {
            memdev.set(attr::serial, serial);
        }
        if (function != nullptr) {
            mark_device(function->object);
        }
        memdevs_.emplace(name, Memdev{.object = memdev, .function = function});
    }

    /// The host bridge or PCI function that a port's `uport` or `dportN` stands for.
    [[nodiscard]] std::optional<ObjectBuilder> linked(const Dir& port, std::string_view link) const {
        const std::string name = port.link_name(link).value_or("");
        if (const PciFunction* const function = survey_.function(PciAddress::parse(name))) {
            return function->object;
        }
        // Older kernels link to the ACPI device of a host bridge.
        const std::string bus = name.starts_with("ACPI") ? (port / link).link_name("physical_node").value_or("") : name;
        const auto bridge = survey_.host_bridges.find(bus);
        return bridge != survey_.host_bridges.end() ? std::optional(bridge->second) : std::nullopt;
    }

    [[nodiscard]] const Memdev* memdev_of(const Dir& endpoint) const {
        const auto found = memdevs_.find(endpoint.link_name("uport").value_or(""));
        return found != memdevs_.end() ? &found->second : nullptr;
    }

    void mark_ports(const Dir& port, bool is_root) const {
        const std::optional<ObjectBuilder> above = is_root ? std::nullopt : linked(port, "uport");
        const bool is_switch = above && above->kind() == Kind::pci;
        if (above) {
            above->set(attr::cxl_role, is_switch ? "upstream_port" : "host_bridge");
        }
        for (const std::string& link : port.names("dport")) {
            const std::optional<ObjectBuilder> below = linked(port, link);
            if (below && below->kind() == Kind::host_bridge) {
                below->set(attr::cxl_role, "host_bridge");
            } else if (below && above) {
                below->set(attr::cxl_role, is_switch ? "downstream_port" : "root_port");
            }
        }
    }

    void add_region(const std::string& name) {
        const Dir dir = bus_ / name;
        if (!dir) {
            return;
        }
        CxlRegion region{.object = survey_.machine.add(Kind::cxl_region)};
        region.object.set(attr::name, name);
        region.object.set(attr::size, dir.read_hex("size"));
        read_interleave(dir, region.object);
        dir.copy_text("uuid", region.object, attr::uuid);
        if (dir.read_unsigned("commit") == 0U) {
            region.object.set(attr::online, false);
        }
        std::optional<std::string> mode = read_mode(dir);
        for (const Dir::Numbered& target : dir.numbered("target")) {
            const std::optional<std::string> decoder = dir.read_text(target.name);
            const Memdev* const memdev = decoder ? memdev_of((bus_ / *decoder).parent()) : nullptr;
            if (memdev == nullptr) {
                if (decoder) {
                    dir.warn_garbled(target.name, "the name of a memory device's decoder", *decoder);
                }
                continue;
            }
            // Before Linux 6.3, only the decoders have a mode.
            mode = mode ? mode : read_mode(bus_ / *decoder);
            const ObjectBuilder object = region.object.add(Kind::target);
            object.set(attr::position, target.number);
            object.refer(attr::to, memdev->object);
            if (memdev->function != nullptr) {
                region.cards.push_back(memdev->function);
            }
        }
        region.object.set(attr::mode, mode);
        const Dir from_cpus = dir / "access1";
        add_access(region.object, from_cpus ? from_cpus : dir / "access0", cxl_bandwidth_unit);
        survey_.cxl_regions.emplace(name, std::move(region));
    }

    void add_decoder(const std::string& name) {
        const Dir dir = bus_ / name;
        const Dir port = dir.parent();
        const bool is_window = port.name().starts_with("root");
        const Memdev* const memdev = port.name().starts_with("endpoint") ? memdev_of(port) : nullptr;
        // A device's decoder spans the whole region; its share of that is `dpa_size`.
        const std::optional<std::uint64_t> share = memdev != nullptr ? dir.read_hex("dpa_size") : std::nullopt;
        const std::optional<std::uint64_t> size = share ? share : dir.read_hex("size");
        if (size.value_or(0) == 0) {
            return;
        }
        const ObjectBuilder owner =
            memdev != nullptr ? memdev->object : linked(port, "uport").value_or(survey_.machine);
        const ObjectBuilder decoder = is_window ? survey_.machine.add(Kind::cxl_window) : owner.add(Kind::cxl_decoder);
        decoder.set(attr::name, name);
        decoder.set(attr::size, size);
        read_interleave(dir, decoder);
        const std::string targets = dir.read_text("target_list").value_or("");
        for (const std::string_view id : split(targets, ',')) {
            if (const auto below = parse_unsigned(id) ? linked(port, fmt::format("dport{}", id)) : std::nullopt) {
                decoder.refer(attr::routes_to, *below);
            }
        }
        if (is_window) {
            decoder.set(attr::mode, window_mode(dir));
            windows_.emplace(name, decoder);
            return;
        }
        decoder.set(attr::mode, read_mode(dir));
        const auto region = survey_.cxl_regions.find(dir.read_text("region").value_or(""));
        if (region != survey_.cxl_regions.end()) {
            decoder.refer(attr::region, region->second.object);
        }
    }

    static std::optional<std::string_view> window_mode(const Dir& window) {
        constexpr std::array<std::string_view, 4> modes{"none", "ram", "pmem", "mixed"};
        const auto ram = window.read_unsigned("cap_ram", 1);
        const auto pmem = window.read_unsigned("cap_pmem", 1);
        return ram && pmem ? std::optional(modes.at(*ram + 2 * *pmem)) : std::nullopt;
    }

    Survey& survey_;
    Dir bus_;
    std::map<std::string, Memdev> memdevs_;
    std::map<std::string, ObjectBuilder, std::less<>> windows_;
};

}  // namespace

void probe_cxl(Survey& survey) { Fabric(survey).add_all(); }

}  // namespace topofile::sysfs
