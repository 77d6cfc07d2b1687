#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <map>
#include <set>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "format/nccl/capacity.hpp"
#include "format/nccl/conventions.hpp"
#include "format/nccl/devices.hpp"
#include "format/nccl/named_nics.hpp"
#include "format/nccl/nccl_xml.hpp"
#include "model/affinity.hpp"
#include "model/network.hpp"
#include "model/pci_tree.hpp"
#include "model/selector.hpp"

namespace topofile::nccl {
namespace {

using BusMap = std::map<PciAddress, PciAddress>;

struct Loss {
    std::string_view what;
    KindSet kinds;
    /// If set, only an object with this attribute counts.
    std::optional<AttributeId> attribute;
};

constexpr std::array<Loss, 12> unwritable{{
    {.what = "packages", .kinds = {Kind::package}},
    {.what = "cores", .kinds = {Kind::core}},
    {.what = "caches", .kinds = {Kind::cache, Kind::memory_cache}},
    {.what = "memory sizes", .kinds = {Kind::numa}, .attribute = AttributeId::memory},
    {.what = "distances", .kinds = {Kind::numa, Kind::row}, .attribute = AttributeId::distances},
    {.what = "DIMMs", .kinds = {Kind::dimm}},
    {.what = "CXL", .kinds = {Kind::cxl_memdev, Kind::cxl_window, Kind::cxl_region}},
    {.what = "drivers", .kinds = {Kind::pci}, .attribute = AttributeId::driver},
    {.what = "users' names", .kinds = kinds::hardware, .attribute = AttributeId::alias},
    {.what = "labels", .kinds = kinds::hardware, .attribute = AttributeId::label},
    {.what = "Xe Links", .kinds = {Kind::link}, .attribute = AttributeId::stack_links},
    {.what = "pci_locality", .kinds = {Kind::machine}, .attribute = AttributeId::pci_locality},
}};

/// NCCL needs it, and takes what is neither a GPU nor the CPU for an NVSwitch. POWER's links end in a PCI function.
std::uint64_t target_class(Object target) {
    constexpr std::uint64_t ibm_vendor = 0x1014;
    constexpr std::uint64_t gpu_class = 0x0302;
    if (target.kind() != Kind::pci || target.get(attr::pci_vendor) == ibm_vendor) {
        return cpu_class;
    }
    return role_of(target) == Role::gpu ? target.get(attr::pci_class).value_or(gpu_class) << 8 : nvswitch_class;
}

/// The direct data path of a ConnectX-8, which has no device of its own in sysfs, but is a NIC to NCCL.
bool is_direct_data_path(Object function) {
    return function.get(attr::pci_class) == 0x0801U && function.get(attr::pci_vendor) == 0x15b3U;
}

/// Beside NVIDIA's GPUs, one of AMD's is most likely a processor's graphics.
bool is_for_rccl(const Topology& topology) {
    const auto has = [&](std::uint64_t vendor, std::string_view runtime) {
        return std::ranges::any_of(topology.all(Kind::pci), [&](Object function) {
            const auto numbered = numbered_gpus(function);
            return (role_of(function) == Role::gpu && function.get(attr::pci_vendor) == vendor) ||
                   (!numbered.empty() && numbered.front().get(attr::runtime) == runtime);
        });
    };
    return has(amd_vendor, "rsmi") && !has(nvidia_vendor, "nvml");
}

class Writer {
public:
    Writer(const Topology& topology, const BusMap& bus_map)
        : topology_(topology),
          bus_map_(bus_map),
          from_nccl_(topology.machine().get(attr::source) == "nccl"),
          rccl_(is_for_rccl(topology)) {
        for (const Object link : topology.all(Kind::link)) {
            if (const auto from = follow(link, attr::from)) {
                links_[function_of(*from).index()].push_back(link);
            }
        }
    }

    Element system() {
        for (const Object node : topology_.all(Kind::numa)) {
            if (from_nccl_ || !node.cpus().empty()) {
                cpu_for(node);
            }
        }
        for (const Object child : topology_.machine().children()) {
            if (child.kind() == Kind::host_bridge) {
                add_functions(child, nullptr);
            } else if (from_nccl_ && KindSet{Kind::net, Kind::rdma, Kind::cxi}.contains(child.kind())) {
                add_virtual_nic(child);
            }
        }
        check_bus_map();

        Element system{.name = "system"};
        system.restore(topology_.machine());
        system.set("version", rccl_ ? "2" : "1");
        for (auto& [id, cpu] : cpus_) {
            system.children.push_back(std::move(cpu));
        }
        nics_unnamed_ = drop_named_nics(system, for_guest());
        fit_to_parser(system, rccl_);
        return system;
    }

    [[nodiscard]] std::vector<std::string> losses() const {
        std::vector<std::string> lost;
        for (const Loss& loss : unwritable) {
            if (std::ranges::any_of(topology_.objects(), [&](Object object) {
                    return loss.kinds.contains(object.kind()) && (!loss.attribute || value_of(object, *loss.attribute));
                })) {
                lost.emplace_back(loss.what);
            }
        }
        if (functions_left_out_ > 0) {
            lost.push_back(count_of(functions_left_out_, "other PCI function"));
        }
        return lost;
    }

    /// What the file's user should know beside that.
    [[nodiscard]] std::vector<std::string> cautions() const {
        std::vector<std::string> said;
        if (nics_unnamed_ > 0 && !for_guest()) {
            said.push_back(
                fmt::format("{} written without a name, as the input lacks the CPU's model or a link's speed, "
                            "which NCCL needs above a named one",
                            count_of(nics_unnamed_, "NIC is", "NICs are")));
        }
        if (for_guest() && !unmapped_cards_.empty()) {
            said.push_back(fmt::format("{} the host's bus id, such as {}, which NCCL will not find in the guest",
                                       count_of(unmapped_cards_.size(), "GPU or NIC keeps", "GPUs and NICs keep"),
                                       unmapped_cards_.begin()->to_string()));
        }
        return said;
    }

private:
    /// A guest names its NICs and numbers its GPUs by itself.
    [[nodiscard]] bool for_guest() const { return !bus_map_.empty(); }

    /// A node that an NCCL file did not give is not guessed. Elsewhere, the first of several near ones will do.
    [[nodiscard]] std::optional<Object> node_of(Object object) const {
        if (from_nccl_) {
            const auto id = enclosing(object, Kind::host_bridge).value_or(object).get(attr::numa_node);
            return id ? find_numa(object, *id) : std::nullopt;
        }
        if (const auto home = home_node(object)) {
            return home;
        }
        const std::vector<Object> near = near_nodes(object);
        return near.empty() || near_cpus(object) == topology_.machine().cpus() ? std::nullopt : std::optional(near[0]);
    }

    Element& cpu_for(std::optional<Object> node) {
        const auto [entry, is_new] = cpus_.try_emplace(node ? node->get(attr::id) : std::nullopt);
        if (is_new) {
            entry->second = cpu_element(topology_, node);
        }
        return entry->second;
    }

    void add_virtual_nic(Object device) {
        std::vector<Element>& siblings = cpu_for(node_of(device)).children;
        const auto known = std::ranges::find(siblings, "nic", &Element::name);
        append_nets(known != siblings.end() ? *known : siblings.emplace_back(Element{.name = "nic"}), device);
    }

    /// A host's virtual functions would soon fill NCCL's table, so only those that go to the VM are written.
    [[nodiscard]] bool is_wanted(Object function) const {
        const Role role = role_of(function);
        const bool spare =
            follow(function, attr::physical_function) && !bus_map_.contains(*function.get(attr::address));
        return from_nccl_ || ((role == Role::gpu || role == Role::nic || is_direct_data_path(function)) && !spare);
    }

    /// NCCL has one element for a switch, and none for its other ports or the root complex's.
    void add_functions(Object parent, Element* holder) {
        for (const Object child : parent.children()) {
            if (child.kind() == Kind::host_bridge) {
                add_functions(child, holder);
            } else if (child.kind() != Kind::pci || is_link_end(child)) {
                continue;
            } else if (is_wanted(child) || is_switch(child)) {
                Element pci{.name = "pci"};
                add_functions(child, &pci);
                if (is_wanted(child) || !pci.children.empty()) {
                    fill(pci, child);
                    (holder != nullptr ? *holder : cpu_for(node_of(child))).children.push_back(std::move(pci));
                }
            } else {
                functions_left_out_ += is_bridge(child) ? 0 : 1;
                add_functions(child, holder);
            }
        }
    }

    std::string bus_id(Object function) {
        const PciAddress own = *function.get(attr::address);
        const auto target = bus_map_.find(own);
        written_.insert(own);
        if (target != bus_map_.end()) {
            return target->second.to_string();
        }
        return own == hidden_nvswitch ? std::string(hidden_switch_targets.front()) : own.to_string();
    }

    void fill(Element& pci, Object function) {
        pci.set("busid", bus_id(function));
        describe_function(pci, function);
        const Role role = role_of(function);
        if ((role == Role::gpu || role == Role::nic) && !bus_map_.contains(*function.get(attr::address))) {
            unmapped_cards_.insert(*function.get(attr::address));
        }
        add_gpus(pci, function);
        add_links({&pci, 1}, function);

        // NCCL finds a bare NIC by its bus id, and fills in the rest. Only its own dump is complete enough for names.
        Element nic{.name = "nic"};
        for (const Object device : from_nccl_ ? function.children() : std::span<const Object>()) {
            if (KindSet{Kind::net, Kind::rdma, Kind::cxi}.contains(device.kind())) {
                append_nets(nic, device);
            }
        }
        if (!nic.children.empty()) {
            pci.children.push_back(std::move(nic));
        } else if (role == Role::nic) {
            pci.set("class", std::string(ethernet_class));
        }
    }

    void add_gpus(Element& pci, Object function) {
        const std::vector<Object> views = numbered_gpus(function);
        std::vector<Element> gpus;
        if (from_nccl_) {
            gpus = mapped(views, [&](Object view) { return gpu_element(function, view, rccl_); });
        } else if (role_of(function) == Role::gpu) {
            // The number of one partition would be taken for that of each.
            gpus.push_back(
                gpu_element(function, views.size() == 1 ? std::optional(views.front()) : std::nullopt, rccl_));
        }
        add_links(gpus, function);
        for (Element& gpu : gpus) {
            if (for_guest()) {
                gpu.unset("dev");
                gpu.unset("rank");
            }
            pci.children.push_back(std::move(gpu));
        }
    }

    /// Each partition in a dump repeats its GPU's links, so the repeats go to one of `holders` after the other.
    void add_links(std::span<Element> holders, Object function) {
        std::map<std::pair<std::string_view, std::uint32_t>, std::size_t> repeats;
        for (const Object link : holders.empty() ? std::span<const Object>() : links_[function.index()]) {
            const std::string_view type = *link.get(attr::link_type);
            const bool fits =
                holders.front().name == "pci" ? type == "pcie" : type == "nvlink" || type == "xgmi" || type == "c2c";
            const auto end = follow(link, attr::to);
            if (!fits || !end) {
                continue;
            }
            // hwloc links the partitions of GPUs, each to each.
            const Object to = function_of(*end);
            if (const std::size_t repeat = repeats[{type, to.index()}]++;
                from_nccl_ || (to != function && repeat == 0)) {
                holders[repeat % holders.size()].children.push_back(link_element(link, function, to));
            }
        }
    }

    Element link_element(Object link, Object from, Object to) {
        const std::string_view type = *link.get(attr::link_type);
        Element element{.name = type == "pcie" ? "pcilink" : type};
        if (type == "c2c") {
            const std::uint64_t count = link.get(attr::link_count).value_or(1);
            if (const auto bandwidth = link.get(attr::bandwidth); bandwidth && count > 0) {
                element.set("bw", std::to_string(*bandwidth / count / 1'000'000));
            }
            element.set("count", std::to_string(count));
        } else if (to.kind() == Kind::pci) {
            element.set("target", bus_id(to));
        }
        if (type == "nvlink" || type == "xgmi") {
            element.set("count", std::to_string(bundle_size(link)));
        }
        element.restore(link);
        if (type == "nvlink" || type == "xgmi") {
            // For a link to the CPU, NCCL takes the nearest one and does not look at the target.
            element.set("target", bus_id(from));
            element.set("tclass", fmt::format("0x{:06x}", target_class(to)));
        }
        return element;
    }

    void check_bus_map() const {
        std::map<PciAddress, PciAddress> sources;
        for (const auto& [own, mapped] : bus_map_) {
            if (!written_.contains(own)) {
                throw Error(ErrorCode::bad_request,
                            fmt::format("cannot map {}: no GPU, NIC or switch has that bus id", own.to_string()));
            }
            const auto [other, is_new] = sources.emplace(mapped, own);
            if (!is_new || (written_.contains(mapped) && !bus_map_.contains(mapped))) {
                throw Error(ErrorCode::bad_request,
                            fmt::format("cannot map {} to {}: {} would have that bus id too", own.to_string(),
                                        mapped.to_string(), (is_new ? mapped : other->second).to_string()));
            }
        }
    }

    const Topology& topology_;
    const BusMap& bus_map_;
    /// Such a topology holds only what NCCL wants, classes unknown or not.
    bool from_nccl_;
    bool rccl_;
    std::map<std::uint32_t, std::vector<Object>> links_;
    std::map<std::optional<std::uint64_t>, Element> cpus_;
    std::set<PciAddress> written_;
    std::set<PciAddress> unmapped_cards_;
    std::size_t nics_unnamed_ = 0;
    std::size_t functions_left_out_ = 0;
};

}  // namespace
}  // namespace topofile::nccl

std::string topofile::write_nccl_xml(const Topology& topology, const std::map<PciAddress, PciAddress>& bus_map,
                                     Diagnostics& losses) {
    nccl::Writer writer(topology, bus_map);
    std::string text = nccl::to_text(writer.system());
    std::vector<std::string> clauses = writer.cautions();
    if (const std::vector<std::string> lost = writer.losses(); !lost.empty()) {
        clauses.insert(clauses.begin(), fmt::format("NCCL XML cannot hold: {}", fmt::join(lost, ", ")));
    }
    if (!clauses.empty()) {
        losses.push_back({.message = fmt::format("{}", fmt::join(clauses, "; "))});
    }
    return text;
}
