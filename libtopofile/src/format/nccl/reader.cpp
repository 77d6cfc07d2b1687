#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <vector>

#include "base/cpu_mask.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "format/nccl/attributes.hpp"
#include "format/nccl/conventions.hpp"
#include "format/nccl/nccl_xml.hpp"
#include "format/nccl/read_links.hpp"
#include "format/xml_document.hpp"
#include "model/builder.hpp"
#include "model/sources.hpp"

namespace topofile::nccl {
namespace {

/// `16 GT/s`, `16.0 GT/s PCIe` and the like.
std::optional<double> parse_link_speed(std::string_view text) {
    const std::size_t unit = to_lower(text).find("gt/s");
    const auto speed = unit == std::string_view::npos ? std::nullopt : parse_real(trim(text.substr(0, unit)));
    return speed > 0.0 ? speed : std::nullopt;
}

/// Older RCCL releases give a number, in which 910 stands for gfx90a.
std::string amd_architecture(std::string_view gcn) {
    return gcn.starts_with("gfx") ? std::string(gcn) : fmt::format("gfx{}", gcn == "910" ? "90a" : gcn);
}

class Reader {
public:
    explicit Reader(Problems& problems) : problems_(problems) {}

    Topology read(pugi::xml_node system) && {
        Attributes attributes(system, problems_);
        const std::string_view version = attributes.peek("version");
        rccl_ = version == "2";
        if (version != "1" && !rccl_) {
            problems_.warn(attributes.at(),
                           fmt::format("version: NCCL needs 1 and RCCL 2, found {}", in_quotes(version)));
        }
        builder_.set_machine_offset(attributes.at());
        declare_source(machine(), "nccl");
        attributes.keep_rest(machine());

        for (const pugi::xml_node child : system.children()) {
            if (!is(child, "cpu")) {
                skip(child);
            } else if (is_on_first_host(child)) {
                read_cpu(child);
            }
        }
        for (std::size_t cpu = 0; cpu < listed_cpus_.size(); ++cpu) {
            if (listed_cpus_[cpu]) {
                machine().add(Kind::cpu).set(attr::id, cpu);
            }
        }
        read_links(links_, functions_, machine(), problems_);
        return std::move(builder_).build(problems_);
    }

private:
    /// What a `<cpu>` says about the devices in it.
    struct Place {
        std::optional<ObjectBuilder> node;
        std::optional<std::uint64_t> node_id;
        std::optional<CpuSet> cpus;
    };

    ObjectBuilder machine() { return builder_.machine(); }

    void skip(pugi::xml_node node) {
        if (node.type() == pugi::node_element) {
            problems_.warn(XmlDocument::offset_of(node), fmt::format("NCCL has no element {} in <{}>; it is left out",
                                                                     in_quotes(node.name()), node.parent().name()));
        }
    }

    /// The dump of a job on multi-node NVLink holds all its hosts.
    bool is_on_first_host(pugi::xml_node cpu) {
        const std::string_view host = cpu.attribute("host_hash").value();
        if (host_.empty()) {
            host_ = host;
        } else if (!host.empty() && host != host_) {
            problems_.warn(XmlDocument::offset_of(cpu), "this <cpu> is of another host; only the first host is read");
            return false;
        }
        return true;
    }

    Place read_place(Attributes& attributes) {
        Place place{.cpus = attributes.take("affinity", "a CPU mask such as 000000ff,ffff0000", parse_mask)};
        if (place.cpus) {
            members_ += place.cpus->size();
            for (const CpuSet::Range range : place.cpus->ranges()) {
                std::fill(listed_cpus_.begin() + range.first, listed_cpus_.begin() + range.last + 1, true);
            }
        }
        if (members_ > limits::cpu_set_members) {
            problems_.fail(
                ErrorCode::limit, attributes.at(),
                fmt::format("the CPU sets together hold more than the limit of {} members", limits::cpu_set_members));
        }
        const auto architecture = std::ranges::find(architectures, attributes.peek("arch"), &Architecture::nccl);
        if (architecture != architectures.end()) {
            attributes.take("arch");
            machine().set(attr::architecture, architecture->uname);
        }
        // As in sysfs, -1 is "no NUMA node".
        if (attributes.require("numaid") && attributes.peek("numaid") != "-1") {
            place.node_id = attributes.number("numaid", CpuSet::highest);
        }
        if (place.node_id) {
            place.node = machine().add(Kind::numa, attributes.at());
            place.node->set(attr::id, place.node_id);
            place.node->set(attr::cpus, place.cpus);
            attributes.keep_rest(*place.node);
        }
        return place;
    }

    static void locate(ObjectBuilder object, const Place& place) {
        if (place.node_id) {
            object.set(attr::numa_node, place.node_id);
        } else {
            object.set(attr::local_cpus, place.cpus);
        }
    }

    ObjectBuilder host_bridge(std::uint64_t domain, std::uint64_t bus) {
        const auto known = host_bridges_.find({domain, bus});
        if (known != host_bridges_.end()) {
            return known->second;
        }
        const ObjectBuilder bridge = machine().add(Kind::host_bridge);
        bridge.set(attr::domain, domain);
        bridge.set(attr::bus, bus);
        bridge.set(attr::origin, "invented");
        host_bridges_.emplace(std::pair(domain, bus), bridge);
        return bridge;
    }

    void read_cpu(pugi::xml_node element) {
        Attributes attributes(element, problems_);
        const Place place = read_place(attributes);
        for (const pugi::xml_node child : element.children()) {
            if (is(child, "pci")) {
                const ObjectBuilder bridge =
                    place.node_id ? host_bridge(domain_of_nodes + *place.node_id / 256, *place.node_id % 256)
                                  : host_bridge(domain_without_node, 0);
                locate(bridge, place);
                read_pci(child, bridge, place);
            } else if (is(child, "nic")) {
                read_nic(child, machine(), place);
            } else {
                skip(child);
            }
        }
    }

    void read_pci(pugi::xml_node element, ObjectBuilder parent, const Place& place) {
        Attributes attributes(element, problems_);
        const auto address = attributes.address("busid");
        const ObjectBuilder function = address ? parent.add(Kind::pci, attributes.at()) : parent;
        if (address) {
            function.set(attr::address, address);
            functions_.emplace(*address, function);
            describe_function(element, attributes, function);
        }
        for (const pugi::xml_node child : element.children()) {
            if (is(child, "pci")) {
                read_pci(child, function, place);
            } else if (is(child, "gpu")) {
                read_gpu(child, function, place);
            } else if (is(child, "nic")) {
                read_nic(child, function, {});
            } else if (is(child, "pcilink")) {
                links_.push_back({.element = child, .from = function, .memory = machine()});
            } else {
                skip(child);
            }
        }
    }

    static void describe_function(pugi::xml_node element, Attributes& attributes, ObjectBuilder function) {
        // A switch is one element, which stands for its upstream port.
        if (element.child("pci")) {
            function.set(attr::pci_class, 0x0604);
            function.set(attr::port_type, "upstream_port");
            function.set(attr::origin, "invented");
        }
        set_class(function, attributes.hex("class", 0xffffff));
        for (const IdAttribute& id : pci_ids) {
            function.set(id.key, attributes.hex(id.name, 0xffff));
        }
        // These are sysfs's words for a link that it knows nothing of.
        if (!attributes.peek("link_speed").starts_with("Unknown")) {
            function.set(attr::link_speed,
                         attributes.take("link_speed", "a speed such as 16.0 GT/s", parse_link_speed));
        }
        if (const std::string_view width = attributes.peek("link_width"); width != "0" && width != "255") {
            function.set(attr::link_width, attributes.number("link_width", spec_of(AttributeId::link_width).max));
        }
        attributes.keep_rest(function);
    }

    void read_gpu(pugi::xml_node element, ObjectBuilder function, const Place& place) {
        Attributes attributes(element, problems_);
        const ObjectBuilder gpu = function.add(Kind::compute, attributes.at());
        const std::string_view runtime = rccl_ ? "rsmi" : "nvml";
        gpu.set(attr::runtime, runtime);
        if (const auto number = attributes.number("dev", most_int)) {
            gpu.set(attr::name, fmt::format("{}{}", runtime, *number));
        }
        const auto sm = attributes.number("sm", most_int);
        if (rccl_) {
            gpu.set(attr::compute_units, sm);
        } else if (sm) {
            gpu.set(attr::gpu_architecture, fmt::format("sm_{}", *sm));
        }
        // It is kept as an info too, as each RCCL release wants its own spelling back.
        if (const std::string_view gcn = attributes.peek("gcn"); !gcn.empty()) {
            gpu.set(attr::gpu_architecture, amd_architecture(gcn));
        }
        attributes.keep_rest(gpu);

        for (const pugi::xml_node child : element.children()) {
            if (is(child, "nvlink") || is(child, "xgmi") || is(child, "c2c")) {
                links_.push_back({.element = child, .from = function, .memory = place.node.value_or(machine())});
            } else {
                skip(child);
            }
        }
    }

    void read_nic(pugi::xml_node element, ObjectBuilder parent, const Place& place) {
        std::map<std::string_view, ObjectBuilder> devices;
        for (const pugi::xml_node child : element.children()) {
            if (!is(child, "net")) {
                skip(child);
                continue;
            }
            Attributes attributes(child, problems_);
            const auto name = attributes.take("name");
            // Verbs count ports from 1; the socket transport has none, and writes 0.
            const Kind by_port = parse_unsigned(attributes.peek("port")) > 0U ? Kind::rdma : Kind::net;
            const Kind kind = name && name->starts_with("cxi") ? Kind::cxi : by_port;
            const auto sibling = kind == Kind::rdma && name ? devices.find(*name) : devices.end();
            const ObjectBuilder device = sibling != devices.end() ? sibling->second : parent.add(kind, attributes.at());
            device.set(attr::name, name);
            locate(device, place);
            if (kind == Kind::rdma && name) {
                devices.emplace(*name, device);
            }
            describe_net(attributes, device);
        }
    }

    static void describe_net(Attributes& attributes, ObjectBuilder device) {
        ObjectBuilder port = device;
        if (device.kind() == Kind::rdma) {
            port = device.add(Kind::port, attributes.at());
            port.set(attr::id, attributes.number("port", UINT64_MAX));
            if (const auto raw = attributes.hex("guid", UINT64_MAX)) {
                const std::uint64_t guid = swap_guid(*raw);
                device.set(attr::system_guid, fmt::format("{:04x}:{:04x}:{:04x}:{:04x}", guid >> 48,
                                                          (guid >> 32) & 0xffff, (guid >> 16) & 0xffff, guid & 0xffff));
            }
        }
        // Linux gives -1 for an interface of unknown speed.
        if (device.kind() != Kind::cxi && attributes.peek("speed") != "-1") {
            port.set(attr::rate, attributes.number("speed", most_int));
        }
        attributes.keep_rest(port);
    }

    Problems& problems_;
    Builder builder_;
    bool rccl_ = false;
    std::string_view host_;
    std::vector<bool> listed_cpus_ = std::vector<bool>(CpuSet::highest + 1);
    std::size_t members_ = 0;
    std::map<std::pair<std::uint64_t, std::uint64_t>, ObjectBuilder> host_bridges_;
    std::map<PciAddress, ObjectBuilder> functions_;
    std::vector<PendingLink> links_;
};

}  // namespace
}  // namespace topofile::nccl

topofile::Topology topofile::read_nccl_xml(const XmlDocument& document, Problems& problems) {
    return nccl::Reader(problems).read(document.root());
}
