#include "format/nccl/read_links.hpp"

#include "format/nccl/attributes.hpp"

namespace topofile::nccl {
namespace {

constexpr std::uint64_t most_links = 65535;

class LinkReader {
public:
    LinkReader(const std::map<PciAddress, ObjectBuilder>& functions, ObjectBuilder machine, Problems& problems)
        : functions_(functions), machine_(machine), problems_(problems) {}

    void read(const PendingLink& link) {
        Attributes attributes(link.element, problems_);
        const auto count = attributes.number("count", most_links);
        if (is(link.element, "c2c")) {
            const ObjectBuilder object = add_link(link, link.from, link.memory, count);
            if (const auto megabytes = count > 0U ? attributes.number("bw", most_int) : std::nullopt) {
                object.set(attr::bandwidth, *megabytes * *count * 1'000'000);
            }
            attributes.keep_rest(object);
            return;
        }
        // It is taken only below, if the target's own class says the same.
        const auto code = Attributes(link.element, problems_).hex("tclass", 0xffffff);
        if (code == cpu_class) {
            attributes.keep_rest(add_link(link, link.from, link.memory, count));
            return;
        }
        const bool hidden = std::ranges::count(hidden_switch_targets, to_lower(attributes.peek("target"))) > 0;
        const auto target = hidden && attributes.take("target") ? hidden_nvswitch : attributes.address("target");
        if (!target) {
            return;
        }
        const auto listed = functions_.find(*target);
        const ObjectBuilder to =
            listed != functions_.end() ? listed->second : unlisted_function(*target, code, attributes.at());
        if (const auto* const own = to.find(attr::pci_class); own != nullptr && *own << 8 == code) {
            attributes.take("tclass");
        }
        attributes.keep_rest(add_link(link, link.from, to, count));
        if (listed == functions_.end()) {
            add_link(link, to, link.from, count);
        }
    }

private:
    ObjectBuilder add_link(const PendingLink& link, ObjectBuilder from, ObjectBuilder to,
                           std::optional<std::uint64_t> count) {
        const ObjectBuilder object = machine_.add(Kind::link, XmlDocument::offset_of(link.element));
        object.set(attr::link_type, is(link.element, "pcilink") ? "pcie" : link.element.name());
        object.refer(attr::from, from);
        object.refer(attr::to, to);
        object.set(attr::link_count, count);
        return object;
    }

    /// NVSwitches, and the GPUs that a job did not use, are in the file only as targets.
    ObjectBuilder unlisted_function(PciAddress address, std::optional<std::uint64_t> code, Offset at) {
        if (const auto known = unlisted_.find(address); known != unlisted_.end()) {
            return known->second;
        }
        if (!bridge_) {
            bridge_ = machine_.add(Kind::host_bridge);
            bridge_->set(attr::domain, domain_of_link_ends);
            bridge_->set(attr::bus, 0);
            bridge_->set(attr::origin, "invented");
        }
        const ObjectBuilder function = bridge_->add(Kind::pci, at);
        function.set(attr::address, address);
        function.set(attr::origin, "link_end");
        set_class(function, code);
        if (code == nvswitch_class) {
            function.set(attr::pci_vendor, nvidia_vendor);
            function.set(attr::subtype, "NVSwitch");
        }
        unlisted_.emplace(address, function);
        return function;
    }

    const std::map<PciAddress, ObjectBuilder>& functions_;
    ObjectBuilder machine_;
    Problems& problems_;
    /// It holds the unlisted functions.
    std::optional<ObjectBuilder> bridge_;
    std::map<PciAddress, ObjectBuilder> unlisted_;
};

}  // namespace

void read_links(std::span<const PendingLink> links, const std::map<PciAddress, ObjectBuilder>& functions,
                ObjectBuilder machine, Problems& problems) {
    LinkReader reader(functions, machine, problems);
    for (const PendingLink& link : links) {
        reader.read(link);
    }
}

}  // namespace topofile::nccl
