#include <fmt/format.h>

#include "capture/probes/pci_function.hpp"
#include "capture/probes/probes.hpp"

namespace topofile::sysfs {
namespace {

/// A bus, as the address of its first device.
PciAddress bus_of(PciAddress address) { return {.domain = address.domain, .bus = address.bus}; }

/// For a folder called `pci0000:3a`.
std::optional<PciAddress> parse_root_bus(std::string_view name) {
    return name.starts_with("pci") ? PciAddress::parse(std::string(name.substr(3)) + ":00.0") : std::nullopt;
}

class PciTree {
public:
    explicit PciTree(Survey& survey) : survey_(survey), reader_(survey) {}

    void add_all() {
        const Dir devices = survey_.root / "sys/bus/pci/devices";
        for (const std::string& name : devices.names()) {
            // A link that dangles is a device that has just gone.
            const std::optional<PciAddress> address = PciAddress::parse(name);
            if (const Dir dir = address ? devices / name : Dir()) {
                add_function(*address, dir);
            }
        }
        reader_.finish();
    }

private:
    struct Parent {
        ObjectBuilder object;
        const Locality* locality = nullptr;
    };

    const PciFunction& add_function(PciAddress address, const Dir& dir) {
        if (const PciFunction* const known = survey_.function(address)) {
            return *known;
        }
        const Locality own = read_locality(dir);
        const Parent parent = find_parent(address, dir.parent(), own);
        // A damaged copy can have a function above itself.
        if (const PciFunction* const known = survey_.function(address)) {
            return *known;
        }
        const bool inherits = own == Locality() || own == *parent.locality;
        const PciFunction fresh{.address = address,
                                .dir = dir,
                                .object = parent.object.add(Kind::pci),
                                .locality = inherits ? *parent.locality : own};
        PciFunction& function = survey_.functions.insert_or_assign(address, fresh).first->second;
        if (!inherits) {
            set_locality(function.object, own);
        }
        reader_.read(function);
        if (const std::uint64_t* const bus = function.object.find(attr::secondary_bus); bus && *bus > address.bus) {
            bridges_.emplace(PciAddress{.domain = address.domain, .bus = static_cast<std::uint8_t>(*bus)}, &function);
        }
        return function;
    }

    /// The real path spells out the tree. A copy that has lost it leaves only the bus numbers.
    Parent find_parent(PciAddress address, Dir above, const Locality& locality) {
        for (; above; above = above.parent()) {
            if (const std::optional<PciAddress> bridge = PciAddress::parse(above.name())) {
                const PciFunction& function = add_function(*bridge, above);
                return {function.object, &function.locality};
            }
            if (const std::optional<PciAddress> bus = parse_root_bus(above.name())) {
                return host_bridge(*bus, above.parent(), locality);
            }
        }
        if (const auto bridge = bridges_.find(bus_of(address)); bridge != bridges_.end()) {
            return {bridge->second->object, &bridge->second->locality};
        }
        return host_bridge(bus_of(address), Dir(), locality);
    }

    /// A host bridge has no files of its own, and takes the locality of its first function.
    Parent host_bridge(PciAddress bus, const Dir& above, const Locality& locality) {
        const std::string name = fmt::format("pci{:04x}:{:02x}", bus.domain, bus.bus);
        if (!survey_.host_bridges.contains(name)) {
            // Intel VMD makes a root bus below a PCI function.
            const std::optional<PciAddress> vmd = PciAddress::parse(above.name());
            const ObjectBuilder bridge =
                (vmd ? add_function(*vmd, above).object : survey_.machine).add(Kind::host_bridge);
            bridge.set(attr::domain, bus.domain);
            bridge.set(attr::bus, bus.bus);
            set_locality(bridge, locality);
            survey_.host_bridges.emplace(name, bridge);
            bridge_localities_.emplace(name, locality);
        }
        return {survey_.host_bridges.at(name), &bridge_localities_.at(name)};
    }

    Locality read_locality(const Dir& dir) {
        Locality locality{.node = dir.read_id("numa_node")};
        // The kernel takes a function's CPUs from its node, so they need to be read only once for each.
        if (const auto known = locality.node ? by_node_.find(*locality.node) : by_node_.end();
            known != by_node_.end()) {
            return known->second;
        }
        const std::optional<std::uint64_t> claimed = locality.node;
        const NumaNode* const node = survey_.node(claimed);
        if (claimed && node == nullptr) {
            locality.node.reset();
            if (!survey_.nodes.empty()) {
                dir.warn("numa_node", fmt::format("node {} is not online", *claimed));
            }
        }
        locality.cpus = dir.read_cpus("local_cpulist", "local_cpus").value_or(CpuSet()) & survey_.online;
        if (node != nullptr && locality.cpus.empty()) {
            locality.cpus = node->cpus;
        } else if (node == nullptr && locality.cpus == survey_.online) {
            // That is how the kernel says that it does not know.
            locality.cpus = {};
        }
        if (claimed) {
            by_node_.emplace(*claimed, locality);
        }
        return locality;
    }

    void set_locality(ObjectBuilder object, const Locality& locality) const {
        const NumaNode* const node = survey_.node(locality.node);
        object.set(attr::numa_node, locality.node);
        if (!locality.cpus.empty() && (node == nullptr || node->cpus != locality.cpus)) {
            object.set(attr::local_cpus, locality.cpus);
        }
    }

    Survey& survey_;
    FunctionReader reader_;
    /// By the bus below them.
    std::map<PciAddress, const PciFunction*> bridges_;
    std::map<std::string, Locality> bridge_localities_;
    std::map<std::uint64_t, Locality> by_node_;
};

}  // namespace

void probe_pci(Survey& survey) {
    PciTree(survey).add_all();
    label_slots(survey);
}

}  // namespace topofile::sysfs
