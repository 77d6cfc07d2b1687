

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

#include "model/affinity.hpp"
#include "model/pci_tree.hpp"
#include "model/selector.hpp"
#include "render/figure/outline.hpp"

namespace topofile::drawing {
namespace {

using Parts = std::vector<Part*>;

/// Of a CXL region's cards, by index: their positions in the interleave.
using Ways = std::map<std::uint32_t, std::vector<std::uint64_t>>;

/// Draws PCI trees: all that the options let through, or only the way to the cards of one CXL region.
class PciTrees {
public:
    explicit PciTrees(Outliner& outliner) : outliner_(outliner) {}

    /// Null if nothing below the host bridge is drawn.
    Part* tree(Object host_bridge, const Ways* only = nullptr) {
        only_ = only;
        const Parts below = branches(host_bridge).parts;
        return below.empty() && (only != nullptr || !outliner_.singles_out(host_bridge)) ? nullptr
                                                                                         : &hub(host_bridge, below);
    }

    Part& hub(Object object, const Parts& below) {
        Part& part = outliner_.make(object, Band::io);
        part.form = below.empty() ? Form::box : Form::hub;
        for (Part* child : below) {
            part.adopt(*child);
        }
        return part;
    }

    [[nodiscard]] bool shows(Object device) const {
        const bool ghost = outliner_.marks.is_ghost(device);
        if (only_ != nullptr) {
            return ghost ? served_a_region(device) : only_->contains(device.index());
        }
        if (in_regions_.contains({ghost, device.index()})) {
            return false;
        }
        const bool wanted = outliner_.options.all_io && !is_bridge(device);
        return !outliner_.hides(device) && !outliner_.leaves_out_as_double(device) &&
               (wanted || !is_clutter(device) || outliner_.singles_out(device));
    }

private:
    struct Branches {
        Parts parts;
        /// They leave by more than one port or slot, as opposed to being the functions of one card.
        bool fork = false;
    };

    [[nodiscard]] bool served_a_region(Object ghost) const {
        return std::ranges::any_of(outliner_.options.golden->all(Kind::cxl_region), [&](Object region) {
            return std::ranges::count(cards_of_region(region), ghost) > 0;
        });
    }

    Branches branches(Object object) {
        Branches found;
        std::optional<PciAddress> last_slot;
        const auto visit = [&](Object child) {
            const Parts parts = kinds::pci_tree.contains(child.kind()) ? function(child) : Parts();
            if (!parts.empty() && !is_virtual_function(child)) {
                const PciAddress slot =
                    is_endpoint(child) ? card_of(child) : child.get(attr::address).value_or(PciAddress());
                found.fork = found.fork || slot != last_slot.value_or(slot);
                last_slot = slot;
            }
            found.parts.insert(found.parts.end(), parts.begin(), parts.end());
        };
        std::ranges::for_each(outliner_.marks.ghosts_below(object), visit);
        std::ranges::for_each(object.children(), visit);
        return found;
    }

    /// A bridge that does not fork is left out, and what lies below it takes its place.
    Parts function(Object object) {
        const Branches below = branches(object);
        if (object.kind() == Kind::host_bridge) {
            return below.parts;
        }
        const bool forks = below.fork && !faces_down(object);
        const bool needed = is_bridge(object) ? (forks && !outliner_.hides(object)) || outliner_.singles_out(object)
                                              : !below.parts.empty();
        if (below.parts.empty() ? !shows(object) : !needed) {
            return below.parts;
        }
        Part& part = hub(object, below.parts);
        if (only_ != nullptr && below.parts.empty()) {
            in_regions_.emplace(part.ghost, object.index());
            if (!part.ghost) {
                part.caption.lines.push_back(
                    fmt::format("Interleave position {}", fmt::join(only_->at(object.index()), ", ")));
            }
        }
        return {&part};
    }

    Outliner& outliner_;
    const Ways* only_ = nullptr;
    /// The cards that were drawn below a region: whether each is a ghost, and its index.
    std::set<std::pair<bool, std::uint32_t>> in_regions_;
};

/// A region with the paths to its cards below it. `near` gains the CPUs that those are near.
Part& region_tree(Outliner& outliner, PciTrees& trees, Object region, CpuSet& near) {
    Ways ways;
    std::map<std::uint32_t, Object> roots;
    for (const Object target : children_of_kind(region, Kind::target)) {
        if (const auto to = follow(target, attr::to)) {
            Object root = drawn_as(*to);
            ways[root.index()].push_back(*target.get(attr::position));
            while (root.parent() && root.parent()->kind() != Kind::machine) {
                root = *root.parent();
            }
            roots.emplace(root.index(), root);
        }
    }
    Parts below;
    for (const auto& [index, root] : roots) {
        if (Part* const tree = root.kind() == Kind::host_bridge ? trees.tree(root, &ways) : nullptr) {
            below.push_back(tree);
            near |= near_cpus(root);
        }
    }
    Part& part = trees.hub(region, below);
    if (below.empty()) {
        near |= near_cpus(node_of_region(region).value_or(outliner.topology.machine()));
    }
    return part;
}

void add_regions(Outliner& outliner, PciTrees& trees) {
    std::map<std::uint32_t, std::vector<Object>> by_head;
    for (const Object region : outliner.topology.all(Kind::cxl_region)) {
        if (!outliner.hides(region)) {
            const auto node = outliner.hides("numa") ? std::nullopt : node_of_region(region);
            by_head[node.value_or(region).index()].push_back(region);
        }
    }
    for (const auto& [index, regions] : by_head) {
        CpuSet near;
        Parts parts;
        for (const Object region : regions) {
            parts.push_back(&region_tree(outliner, trees, region, near));
        }
        const Object head = outliner.topology.objects()[index];
        outliner.site_near(near).adopt(head.kind() == Kind::numa ? trees.hub(head, parts) : *parts.front());
    }
}

}  // namespace

bool is_clutter(Object device) {
    if (device.kind() != Kind::pci) {
        // A DAX device that is online is drawn already, as its NUMA node.
        return !kinds::notable_devices.contains(device.kind()) || device.get(attr::online) == true;
    }
    const Role role = role_of(device);
    return (role == Role::other || role == Role::bridge || is_ata_controller(device)) &&
           std::ranges::none_of(device.children(),
                                [&](Object child) { return kinds::notable_devices.contains(child.kind()); });
}

void outline_devices(Outliner& outliner) {
    PciTrees trees(outliner);
    add_regions(outliner, trees);
    PciTrees loose(outliner);
    const auto visit = [&](Object object) {
        Part* part = nullptr;
        if (object.kind() == Kind::host_bridge) {
            part = trees.tree(object);
        } else if (object.kind() == Kind::cxl_region
                       ? outliner.marks.is_ghost(object)
                       : (object.kind() == Kind::pci || kinds::os_devices.contains(object.kind())) &&
                             loose.shows(object)) {
            part = &outliner.make(object, Band::io);
        }
        if (part != nullptr) {
            outliner.site_near(near_cpus(object)).adopt(*part);
        }
    };
    const Object machine = outliner.topology.machine();
    std::ranges::for_each(machine.children(), visit);
    std::ranges::for_each(outliner.marks.ghosts_below(machine), visit);
    std::ranges::for_each(outliner.marks.other_ghosts(), visit);
}

}  // namespace topofile::drawing
