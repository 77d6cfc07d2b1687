#include "model/coverage.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/lists.hpp"
#include "model/affinity.hpp"
#include "model/pci_tree.hpp"
#include "model/selector.hpp"
#include "model/store.hpp"
#include "model/versions.hpp"

namespace topofile {
namespace {

/// hwloc's default builds drop the PCI domains above this, where Intel VMD puts its drives.
constexpr std::uint32_t highest_plain_domain = 0xffff;

/// 0 if it is unknown.
std::uint64_t product_of(Object function) {
    return function.get(attr::pci_vendor).value_or(0) << 16 | function.get(attr::pci_device).value_or(0);
}

bool in_wide_domain(Object function) { return function.get(attr::address)->domain > highest_plain_domain; }

/// The library through which a GPU's links of some type are found, and the first hwloc that asked it.
struct LinkFinder {
    std::string_view link_type;
    std::string_view runtime;
    const char* since_hwloc = "";
};

constexpr auto link_finders =
    std::to_array<LinkFinder>({{"nvlink", "nvml", "2.5"}, {"xgmi", "rsmi", "2.5"}, {"xelink", "levelzero", "2.9"}});

/// hwloc writes no matrix where it found no link, so only its version tells that it looked.
bool keeps_link_matrices(const Topology& topology, const LinkFinder& finder) {
    const Object* const info = row_where(topology.machine().children(), [](Object child) {
        return child.kind() == Kind::info && child.get(attr::name) == "hwlocVersion";
    });
    const std::span<const Object> nodes = topology.all(Kind::numa);
    const bool stripped = nodes.size() > 1 && nodes.front().get(attr::distances) == nullptr;
    return info != nullptr && !stripped &&
           strverscmp(std::string(info->get(attr::value).value_or("")).c_str(), finder.since_hwloc) >= 0;
}

/// The CPUs that a cgroup may have hidden in and around an object of another topology.
const CpuSet& hidden_near(Object object, Object cgroup) {
    const auto package = object.kind() != Kind::package ? enclosing(object, Kind::package) : std::nullopt;
    for (const std::uint32_t id : package ? package->cpus() : object.cpus()) {
        // A package that is listed still counts its hidden CPUs, and the kernel gives an offline one no package.
        const auto cpu = find_cpu(cgroup, id);
        if (const auto own = cpu && package ? enclosing(*cpu, Kind::package) : std::nullopt) {
            static const CpuSet none;
            return own->get(attr::absent_cpus) != nullptr ? *own->get(attr::absent_cpus) : none;
        }
    }
    return *cgroup.get(attr::hidden_cpus);
}

bool hidden_by(Object cgroup, Object object) {
    if (object.kind() == Kind::numa) {
        const auto id = static_cast<std::uint32_t>(*object.get(attr::id));
        const CpuSet* const hidden = cgroup.get(attr::hidden_nodes);
        const CpuSet* const allowed = cgroup.get(attr::allowed_nodes);
        return hidden != nullptr ? hidden->contains(id) : allowed != nullptr && !allowed->contains(id);
    }
    const CpuSet* const allowed = cgroup.get(attr::allowed_cpus);
    if (!kinds::cpu_tree.contains(object.kind()) || allowed == nullptr || allowed->intersects(object.cpus()) ||
        offline_cpus_of(cgroup).includes(object.cpus())) {
        return false;
    }
    return cgroup.get(attr::hidden_cpus) == nullptr || hidden_near(object, cgroup).intersects(object.cpus());
}

std::pair<std::string_view, std::string_view> slot_and_bank(Object module) {
    return {module.get(attr::slot).value_or(""), module.get(attr::bank).value_or("")};
}

Census census_of_functions(const Topology& topology, std::string_view word) {
    const Object machine = topology.machine();
    if (topology.all(Kind::pci).empty() || lacks_topic(machine, "pci_rest")) {
        return Census::partial;
    }
    const bool is_card = word == "gpu" || word == "nic" || word == "drive";
    const bool all =
        sees(machine, is_card ? Sight::all_cards : Sight::all_devices) && !is_unread(machine, "pci_others");
    // What lists only some cards, as NCCL and nvidia-smi do, still lists the GPUs.
    if (!all && (word != "gpu" || topology.gpus().empty())) {
        return Census::partial;
    }
    return is_unread(machine, "pci_end") ? Census::open_ended : Census::whole;
}

}  // namespace

Coverage::Coverage(const Topology& topology) : topology_(topology) {
    for (const Object view : topology.all(Kind::compute)) {
        runtimes_.insert(view.get(attr::runtime).value_or(""));
    }
    for (const Object link : topology.all(Kind::link)) {
        link_types_.insert(*link.get(attr::link_type));
    }
    for (const Object unread : topology.all(Kind::unread)) {
        if (unread.get(attr::topic) == "pci_end" && unread.parent()->kind() == Kind::pci) {
            last_listed_ = std::max(last_listed_.value_or(0), address_number(*unread.parent()));
        }
    }
    for (const Object slot : detail::Internals::store(topology).empty_slots) {
        empty_slots_.insert(slot_and_bank(slot));
    }
    if (sees(Sight::all_devices)) {
        return;
    }
    for (const Object function : topology.all(Kind::pci)) {
        roles_.insert(role_of(function));
        products_.insert(product_of(function));
        wide_domains_ = wide_domains_ || in_wide_domain(function);
    }
}

bool Coverage::is_restricted() const { return is_unread(topology_.machine(), "disallowed"); }

bool Coverage::would_hold(Object object) const {
    // A link's word is no proof that its far end is there.
    if (is_invented(object) || is_link_end(object) || since_of(object) > reader_version_of(topology_.machine())) {
        return false;
    }
    const auto hides_it = [&](Object cgroup) { return hidden_by(cgroup, object); };
    if (is_stand_in(object) && !sees(Sight::own_gaps)) {
        return false;
    }
    if (is_restricted() && std::ranges::any_of(topology_.all(Kind::cgroup), hides_it)) {
        return false;
    }
    return sees(Sight::all_devices) ? capture_would_hold(object) : import_would_hold(object);
}

bool Coverage::lists_any_like(Object object) const {
    if (object.kind() == Kind::pci && !sees(Sight::all_devices)) {
        return roles_.contains(role_of(object));
    }
    return object.kind() == Kind::compute ? runtimes_.contains(object.get(attr::runtime).value_or(""))
                                          : !topology_.all(object.kind()).empty();
}

bool Coverage::looked_for_links(Object end, std::string_view type) const {
    if (is_unread(end, "gpu") || (type == "nvlink" && lacks_topic(end, "nvlink"))) {
        return false;
    }
    const LinkFinder* const finder = row_with(link_finders, &LinkFinder::link_type, type);
    const auto finds_them = [&](Object view) {
        return view.kind() == Kind::compute && (finder == nullptr || view.get(attr::runtime) == finder->runtime);
    };
    // A cgroup may hide single GPUs from the library.
    const bool asked = std::ranges::any_of(end.children(), finds_them);
    if (role_of(end) != Role::gpu || (!asked && (finder == nullptr || !runtimes_.contains(finder->runtime)))) {
        return link_types_.contains(type) || is_hand_written(end);
    }
    return asked && (link_types_.contains(type) || sees(Sight::absent_links) ||
                     (finder != nullptr && keeps_link_matrices(topology_, *finder)));
}

bool Coverage::capture_would_hold(Object object) const {
    const Kind kind = object.kind();
    // Other tools learn of these from vendors' libraries, or make them up.
    const bool foreign = (kind == Kind::compute && object.get(attr::runtime) != "rsmi" && !lists_any_like(object)) ||
                         (kind == Kind::device && object.get(attr::subtype) != "DMA");
    if ((foreign && !is_hand_written(topology_.machine())) ||
        (KindSet{Kind::compute, Kind::device, Kind::access, Kind::host_bridge}.contains(kind) &&
         !topofile::sees(object, Sight::all_devices))) {
        return false;
    }
    if (kinds::pci_tree.contains(kind) && !listing_would_hold(object)) {
        return false;
    }
    if (object.get(attr::runtime) == "rsmi" && is_unread(topology_.machine(), "kfd")) {
        return false;
    }
    if (kind == Kind::dimm && object.get(attr::slot) && empty_slots_.contains(slot_and_bank(object))) {
        return true;
    }
    // A container has a network of its own.
    if (kind == Kind::net && !lists_any_like(object)) {
        return false;
    }
    // No machine loses its whole PCI bus and runs on, but a sosreport's copy of sysfs lacks it.
    constexpr KindSet found_through_pci = kinds::pci_tree | kinds::named_by_os | KindSet{Kind::port};
    const bool own_pci = !topology_.all(Kind::pci).empty();
    if (own_pci == detail::Internals::store(object).pci_by_address.empty() && found_through_pci.contains(kind) &&
        kind != Kind::dax && !is_hand_written(own_pci ? object : topology_.machine())) {
        return false;
    }
    return std::ranges::none_of(unread_topics(), [&](const Topic& topic) {
        return topic.hides.contains(kind) && is_unread(topology_.machine(), topic.name);
    });
}

/// An excerpt vouches for nothing, and nvidia-smi only for the GPUs of its driver and the NICs of its matrix.
bool Coverage::listing_would_hold(Object function) const {
    if (is_unread(topology_.machine(), "pci_rest")) {
        return false;
    }
    if (is_stand_in(function)) {
        return std::ranges::any_of(topology_.nics(), is_stand_in);
    }
    return !is_unread(topology_.machine(), "pci_others") ||
           (role_of(function) == Role::gpu && function.get(attr::pci_vendor).value_or(nvidia_vendor) == nvidia_vendor &&
            function.get(attr::driver) != "vfio-pci");
}

bool Coverage::import_would_hold(Object object) const {
    switch (object.kind()) {
        case Kind::pci:
            return import_would_hold_function(object);
        case Kind::numa:
            return import_would_hold_node(object);
        case Kind::package:
        case Kind::core:
        case Kind::cpu:
        case Kind::dimm:
            return sees(Sight::processors) && !topology_.all(object.kind()).empty();
        default:
            return import_would_hold_device(object);
    }
}

/// Tools differ in the devices that they list, and each can be told to leave a kind out.
bool Coverage::import_would_hold_device(Object device) const {
    if (!same_source(device, topology_.machine())) {
        return false;
    }
    // NCCL itself writes the devices of each function, which a provider's file leaves to it.
    const bool is_nccl_dump = !sees(Sight::all_cards) && !runtimes_.empty();
    switch (device.kind()) {
        case Kind::compute:
            // The other runtimes show what the environment tells them to.
            return lists_any_like(device) &&
                   (device.get(attr::runtime) == "nvml" || device.get(attr::runtime) == "rsmi");
        case Kind::block:
            return lists_any_like(device) || !topology_.all(Kind::net).empty();
        default:
            return KindSet{Kind::net, Kind::rdma, Kind::port, Kind::cxi, Kind::cxl_memdev}.contains(device.kind()) &&
                   (lists_any_like(device) || is_nccl_dump);
    }
}

bool Coverage::import_would_hold_function(Object function) const {
    const Role role = role_of(function);
    if (!sees(Sight::all_cards) && same_source(function, topology_.machine())) {
        return role != Role::bridge;
    }
    if (role == Role::other || role == Role::bridge) {
        return false;
    }
    if (!sees(Sight::all_cards)) {
        // NCCL leaves out the NICs that it does not use, such as the management port.
        const bool by_role = role == Role::gpu || products_.contains(0);
        return roles_.contains(role) && (by_role || products_.contains(product_of(function)));
    }
    if (in_wide_domain(function) && !wide_domains_) {
        return false;
    }
    // No filter of hwloc's keeps one of these three and drops another.
    const bool always_kept = role == Role::gpu || role == Role::nic || role == Role::drive;
    return always_kept ? !roles_.empty() : roles_.contains(role);
}

bool Coverage::import_would_hold_node(Object node) const {
    if (!sees(Sight::processors)) {
        return same_source(node, topology_.machine());
    }
    // hwloc hides nodes without memory, those that overlap an earlier one, and on POWER those of GPUs, which its first
    // version did not mark as such.
    const std::vector<Object> overlapping = node.cpus().empty() ? std::vector<Object>() : near_nodes(node);
    const auto earlier = [&](Object each) {
        return each.index() < node.index() && each.cpus().intersects(node.cpus());
    };
    if (node.get(attr::memory) == 0U || std::ranges::any_of(overlapping, earlier)) {
        return false;
    }
    const auto kind = node.get(attr::memory_kind);

    const bool may_be_hidden = node.cpus().empty() && (kind ? kind == "gpu" : is_power(machine_of(node)));
    return !may_be_hidden ||
           std::ranges::any_of(topology_.all(Kind::numa), [](Object own) { return own.cpus().empty(); });
}

Census census_of(const Topology& topology, std::string_view word) {
    const Object machine = topology.machine();
    const std::span<const Object> listed = objects_called(topology, word).value_or(std::span<const Object>());
    const auto kind = listed.empty() ? kind_named(word) : listed.front().kind();
    if (word == "gpu" || word == "nic" || word == "drive" || (kind && kinds::pci_tree.contains(*kind))) {
        return census_of_functions(topology, word);
    }
    if (!kind || spec_of(*kind).since > reader_version_of(machine)) {
        return Census::partial;
    }
    for (const Object unread : topology.all(Kind::unread)) {
        const Topic* const topic = topic_of(unread);
        const bool restricts = unread.get(attr::topic) == "disallowed" && kinds::cpu_holders.contains(*kind);
        if (*kind != Kind::machine && (restricts || (topic != nullptr && topic->hides.contains(*kind)))) {
            return Census::partial;
        }
    }
    // Every machine has the first of these; a container and a vendor's library decide whether the others show.
    constexpr KindSet never_absent =
        KindSet{Kind::package, Kind::cache, Kind::core, Kind::cpu, Kind::numa, Kind::dimm} |
        KindSet{Kind::net, Kind::compute, Kind::link, Kind::device};
    const bool looked = listed.empty() ? sees(machine, Sight::all_devices) && !never_absent.contains(*kind) &&
                                             census_of_functions(topology, "pci") == Census::whole
                                       : *kind == Kind::machine || sees(machine, Sight::processors);
    return looked ? Census::whole : Census::partial;
}

}  // namespace topofile
