// Invents the least tree that has the distances of `nvidia-smi topo -m`.
#include <algorithm>
#include <fmt/format.h>
#include <ranges>

#include "capture/reports/nvidia.hpp"
#include "model/sources.hpp"

namespace topofile::reports {
namespace {

/// For each device, the first of those that it is joined to by cells of at most some reach.
using Groups = std::vector<std::size_t>;

Groups groups_within(const GpuMatrix& matrix, Reach reach) {
    const std::size_t count = matrix.devices.size();
    Groups groups(count, count);
    for (std::size_t first = 0; first < count; ++first) {
        std::vector<std::size_t> open(groups[first] == count ? 1 : 0, first);
        while (!open.empty()) {
            const std::size_t at = open.back();
            open.pop_back();
            groups[at] = first;
            for (std::size_t other = 0; other < count; ++other) {
                const Reach found = matrix.cell(at, other).reach;
                if (groups[other] == count && found != Reach::unknown && found <= reach) {
                    groups[other] = first;
                    open.push_back(other);
                }
            }
        }
    }
    return groups;
}

/// Devices on one NUMA node.
struct Side {
    std::vector<std::size_t> members;
    std::optional<CpuSet> cpus;
    std::optional<std::uint64_t> id;
    std::optional<ObjectBuilder> node;
};

class MatrixTree {
public:
    MatrixTree(const GpuMatrix& matrix, GpuSite& site)
        : matrix_(matrix),
          site_(site),
          switches_(groups_within(matrix, Reach::pix)),
          cascades_(groups_within(matrix, Reach::pxb)),
          roots_(groups_within(matrix, Reach::phb)),
          side_of_(matrix.devices.size()) {
        find_sides();
    }

    /// `only_stated` leaves out the nodes that only the distances call for.
    void find_nodes(bool only_stated) {
        std::map<std::uint64_t, ObjectBuilder>& nodes = site_.nodes();
        std::set<std::uint64_t> taken;
        const auto take = [&](Side& side, std::optional<std::uint64_t> id, bool stated) {
            if (side.node || !id || *id > CpuSet::highest || !taken.insert(*id).second) {
                return;
            }
            if (!nodes.contains(*id)) {
                const ObjectBuilder node = nodes.emplace(*id, site_.machine().add(Kind::numa)).first->second;
                node.set(attr::id, *id);
                node.set(attr::origin, stated ? std::nullopt : std::optional("invented"));
            }
            side.node = nodes.at(*id);
        };
        for (Side& side : sides_) {
            take(side, side.id, true);
        }
        for (Side& side : sides_) {
            take(side, node_with(side.cpus), true);
        }
        for (Side& side : sides_) {
            for (std::uint64_t id = 0; !side.node && !only_stated; ++id) {
                take(side, id, false);
            }
            give_cpus(side);
        }
    }

    void place(std::size_t device, ObjectBuilder function) {
        const std::size_t root = roots_[device];
        if (!host_bridges_.contains(root)) {
            const std::size_t number = host_bridges_.size();
            const ObjectBuilder bridge = site_.machine().add(Kind::host_bridge);
            bridge.set(attr::domain, domain_of_invented_bridges + (number >> 8));
            bridge.set(attr::bus, number & 0xff);
            bridge.set(attr::origin, "invented");
            locate(device, bridge);
            host_bridges_.emplace(root, bridge);
        }
        const auto in_cascade = [&](std::size_t other) {
            return cascades_[other] == cascades_[device] && switches_[other] != switches_[device];
        };
        const bool cascaded = std::ranges::any_of(std::views::iota(std::size_t{0}, switches_.size()), in_cascade);
        ObjectBuilder above = host_bridges_.at(root);
        if (cascaded) {
            above = switch_below(above, upper_switches_, cascades_[device]);
        }
        if (cascaded || std::ranges::count(switches_, switches_[device]) > 1) {
            above = switch_below(above, lower_switches_, switches_[device]);
        }
        const ObjectBuilder port = add_port(above);
        for (const ObjectBuilder each : site_.card_of(function)) {
            each.move_under(port);
        }
    }

    void locate(std::size_t device, ObjectBuilder host_bridge) const {
        if (const std::optional<ObjectBuilder> node = sides_[side_of_[device]].node) {
            set_if_unknown(host_bridge, attr::numa_node, *node->find(attr::id));
        }
    }

    /// The first pair that the tree has nearer than the matrix, which happens where the cells fit no tree.
    [[nodiscard]] std::optional<std::string> misfit() const {
        for (std::size_t one = 0; one < side_of_.size(); ++one) {
            for (std::size_t other = 0; other < one; ++other) {
                const Reach reach = switches_[one] == switches_[other]   ? Reach::pix
                                    : cascades_[one] == cascades_[other] ? Reach::pxb
                                    : roots_[one] == roots_[other]       ? Reach::phb
                                    : side_of_[one] == side_of_[other]   ? Reach::node
                                                                         : Reach::sys;
                if (matrix_.cell(one, other).reach > reach) {
                    return fmt::format("{} and {}", matrix_.devices[other].heading, matrix_.devices[one].heading);
                }
            }
        }
        return std::nullopt;
    }

private:
    /// NVLink hides whether two GPUs share a node. They do here unless a cell or their affinity says otherwise.
    void find_sides() {
        const Groups groups = groups_within(matrix_, Reach::node);
        std::map<std::size_t, Side> parts;
        for (std::size_t device = 0; device < groups.size(); ++device) {
            join(parts[groups[device]],
                 {.members = {device}, .cpus = matrix_.devices[device].cpus, .id = matrix_.devices[device].node});
        }
        for (const auto& [first, part] : parts) {
            const auto fits = [&, &part = part](const Side& side) { return may_share_node(side, part); };
            const auto side = static_cast<std::size_t>(std::ranges::find_if(sides_, fits) - sides_.begin());
            sides_.resize(std::max(sides_.size(), side + 1));
            join(sides_[side], part);
            for (const std::size_t device : part.members) {
                side_of_[device] = side;
            }
        }
    }

    static void join(Side& side, const Side& part) {
        side.members.insert(side.members.end(), part.members.begin(), part.members.end());
        side.cpus = side.cpus ? side.cpus : part.cpus;
        side.id = side.id ? side.id : part.id;
    }

    [[nodiscard]] bool may_share_node(const Side& one, const Side& other) const {
        const auto is_far = [&](std::size_t device) {
            return std::ranges::any_of(
                other.members, [&](std::size_t each) { return matrix_.cell(device, each).reach == Reach::sys; });
        };
        return (!one.id || !other.id || one.id == other.id) && (!one.cpus || !other.cpus || one.cpus == other.cpus) &&
               std::ranges::none_of(one.members, is_far);
    }

    [[nodiscard]] std::optional<std::uint64_t> node_with(const std::optional<CpuSet>& cpus) const {
        for (const auto& [id, node] : site_.nodes()) {
            if (const CpuSet* const own = node.find(attr::cpus);
                own != nullptr && cpus && !cpus->empty() && own->includes(*cpus)) {
                return id;
            }
        }
        return std::nullopt;
    }

    /// A guest may say that GPUs on different nodes are near the same CPUs, which then tells nothing.
    void give_cpus(const Side& side) const {
        if (!side.node || !side.cpus) {
            return;
        }
        const CpuSet* const online = site_.machine().find(attr::cpus);
        if (online != nullptr && !side.cpus->empty() && !online->intersects(*side.cpus)) {
            refuse_other_machine(matrix_.where, fmt::format("a GPU is near the CPUs {}, but only {} are online",
                                                            side.cpus->to_string(), online->to_string()));
        }
        const auto overlaps = [&](const Side& other) {
            return &other != &side && other.cpus && other.cpus->intersects(*side.cpus);
        };
        if (std::ranges::none_of(sides_, overlaps) && online == nullptr) {
            set_if_unknown(*side.node, attr::cpus, *side.cpus);
        }
    }

    ObjectBuilder add_bridge(ObjectBuilder above, std::string_view type) {
        const ObjectBuilder bridge = above.add(Kind::pci);
        bridge.set(attr::address, PciAddress{.domain = domain_of_invented_bridges,
                                             .bus = static_cast<std::uint8_t>(bridges_ >> 5),
                                             .device = static_cast<std::uint8_t>(bridges_ & 0x1f)});
        ++bridges_;
        bridge.set(attr::pci_class, 0x0604);
        bridge.set(attr::port_type, type);
        bridge.set(attr::origin, "invented");
        return bridge;
    }

    ObjectBuilder add_port(ObjectBuilder above) {
        return add_bridge(above, above.kind() == Kind::host_bridge ? "root_port" : "downstream_port");
    }

    ObjectBuilder switch_below(ObjectBuilder above, std::map<std::size_t, ObjectBuilder>& made, std::size_t group) {
        if (!made.contains(group)) {
            made.emplace(group, add_bridge(add_port(above), "upstream_port"));
        }
        return made.at(group);
    }

    const GpuMatrix& matrix_;
    GpuSite& site_;
    Groups switches_;
    Groups cascades_;
    Groups roots_;
    std::vector<Side> sides_;
    std::vector<std::size_t> side_of_;
    std::map<std::size_t, ObjectBuilder> host_bridges_;
    std::map<std::size_t, ObjectBuilder> upper_switches_;
    std::map<std::size_t, ObjectBuilder> lower_switches_;
    std::size_t bridges_ = 0;
};

/// The matrix has no address for a NIC. Beside a list of the real ones, it is one of those only if its name says which.
std::optional<ObjectBuilder> find_nic(const GpuMatrix& matrix, std::size_t device, bool may_invent, GpuSite& site) {
    const std::string& name = matrix.devices[device].name;
    std::optional<ObjectBuilder> nic = site.nic_named(name);
    if (!nic && may_invent) {
        nic = site.add_function(
            {.domain = domain_of_unplaced_nics, .bus = static_cast<std::uint8_t>(device - matrix.gpus)});
        nic->set(attr::pci_class, 0x0280);  // The class of any other network controller
    }
    if (nic && !name.empty()) {
        site.name_nic(*nic, name);
    }
    return nic;
}

}  // namespace

void add_matrix_tree(const GpuMatrix& matrix, const GpusByNumber& gpus, const Ground& ground, GpuSite& site,
                     Diagnostics& warnings) {
    if (ground.has_tree && !ground.takes_affinity) {
        return;
    }
    MatrixTree tree(matrix, site);
    tree.find_nodes(ground.has_tree);
    const bool may_invent = !ground.has_tree && !ground.complete_to && !site.has_nics();
    for (std::size_t device = 0; device < matrix.devices.size(); ++device) {
        std::optional<ObjectBuilder> found =
            device < matrix.gpus ? gpus[device] : find_nic(matrix, device, may_invent, site);
        if (found && !ground.has_tree) {
            tree.place(device, *found);
        }
        while (found && found->kind() != Kind::host_bridge) {
            found = found->parent();
        }
        if (found) {
            tree.locate(device, *found);
        }
    }
    if (const auto pair = ground.has_tree ? std::nullopt : tree.misfit()) {
        warnings.push_back(
            {.where = matrix.where,
             .message = fmt::format("no tree has these distances; {} are nearer than the matrix says", *pair)});
    }
}

}  // namespace topofile::reports
