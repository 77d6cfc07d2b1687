#include "model/devices.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/units.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/network.hpp"
#include "model/pci_tree.hpp"
#include "model/pcie_link.hpp"
#include "model/selector.hpp"
#include "model/sources.hpp"
#include "render/block/drafting.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing::block {
namespace {

using Branches = std::vector<Branch>;

/// A link that slows down when it is idle goes by the speed that it works at.
Lead pcie_lead(Object function) {
    PcieLink link = link_of(function);
    if (link.may_be_idle() && link.speed.trained && link.speed.limit && link.width.trained) {
        link.speed.trained = link.speed.limit;
        link.bytes_per_s = pcie_bytes_per_s(*link.speed.limit, *link.width.trained);
    }
    return {.speed = link.label(), .bytes_per_s = link.bytes_per_s.value_or(0)};
}

class DeviceWalk {
public:
    explicit DeviceWalk(Draft& draft) : draft_(draft), outliner_(draft.outliner), marks_(draft.outliner.marks) {
        for (const Object port : management_ports(draft.topology.nics())) {
            management_.insert(port.index());
        }
        for (const Object region : draft.topology.all(Kind::cxl_region)) {
            for (const Object card : cards_of_region(region)) {
                joined_.insert(card.index());
            }
        }
        for (GpuTie& tie : drawn_ties(outliner_, [](Object /*end*/) { return true; })) {
            if (tie.one.kind() == Kind::package) {
                std::swap(tie.one, tie.other);
            }
            joined_.insert({tie.one.index(), tie.other.index()});
            if (tie.other.kind() == Kind::package && tie.count > 0) {
                to_cpu_.emplace(tie.one.index(), tie);
            }
        }
    }

    void run() {
        const Object machine = draft_.topology.machine();
        for (const auto objects : {machine.children(), marks_.ghosts_below(machine), marks_.other_ghosts()}) {
            for (const Object object : objects) {
                if (kinds::pci_tree.contains(object.kind())) {
                    for (Branch& top : walk(object)) {
                        draft_.trees.emplace_back(top.face.objects.front(), std::move(top));
                    }
                } else if (kinds::os_devices.contains(object.kind()) && shows(object)) {
                    draft_.trees.emplace_back(object, branch_for(object));
                }
            }
        }
    }

private:
    /// What hangs from the wire that leads to an object.
    Branches walk(Object object) {
        Branches below;
        for (const auto children : {object.children(), marks_.ghosts_below(object)}) {
            for (const Object child : children) {
                if (kinds::pci_tree.contains(child.kind())) {
                    for (Branch& branch : walk(child)) {
                        add_to(below, std::move(branch));
                    }
                }
            }
        }
        if (is_endpoint(object) && shows(object)) {
            add_device(object, below);
        } else if (below.size() > 1 && is_bridge(object) && !faces_down(object) && !outliner_.hides("switch")) {
            return {hub_for(object, std::move(below))};
        } else if (!below.empty() && !is_endpoint(object)) {
            pass_over(object, below);
        }
        return below;
    }

    /// The functions of one card share a box.
    void add_to(Branches& siblings, Branch branch) const {
        const Object function = branch.face.objects.front();
        Branch* const last = siblings.empty() ? nullptr : &siblings.back();
        if (last == nullptr || last->shape != Shape::leaf || branch.shape != Shape::leaf || !draft_.options.fold ||
            last->face.ghost != branch.face.ghost || card_of(last->face.objects.front()) != card_of(function) ||
            product_name(last->face.objects.front()) != product_name(function)) {
            siblings.push_back(std::move(branch));
            return;
        }
        std::ranges::move(branch.face.objects, std::back_inserter(last->face.objects));
        std::ranges::move(branch.face.notes, std::back_inserter(last->face.notes));
    }

    void add_device(Object function, Branches& siblings) {
        Branch branch = branch_for(function);
        const auto tie = branch.face.ghost ? to_cpu_.end() : to_cpu_.find(function.index());
        if (tie == to_cpu_.end()) {
            siblings.insert(siblings.begin(), std::move(branch));
            return;
        }
        branch.lead = {.speed = phrases({tie->second.type + " to the CPU", bundle_text(tie->second)}),
                       .of_fabric = true};
        const Object package = tie->second.other;
        draft_.trees.emplace_back(package.cpus().includes(near_cpus(function)) ? function : package, std::move(branch));
        draft_.details_left_out.emplace_back("the GPUs' PCIe links");
    }

    Branch branch_for(Object object) {
        Branch branch{.face = {.tone = is_virtual_function(object) && role_of(object) == Role::gpu
                                           ? Tone::other_device
                                           : tone_of(draft_.topology, object),
                               .objects = {object},
                               .ghost = marks_.is_ghost(object),
                               .notes = marks_.take(object)}};
        const bool joined = !branch.face.ghost && joined_.contains(object.index());
        if (branch.face.tone == Tone::gpu || (joined && branch.face.tone != Tone::gpu_switch)) {
            branch.shape = Shape::end;
        }
        if (object.kind() == Kind::pci) {
            branch.lead = pcie_lead(object);
        }
        return branch;
    }

    Branch hub_for(Object bridge, Branches below) {
        Branch hub = branch_for(bridge);
        hub.shape = Shape::hub;
        for (Branch& branch : below) {
            if (branch.shape == Shape::hub && draft_.economy.one_switch_level) {
                ++draft_.left_out["inner switch"];
                std::ranges::move(branch.face.notes, std::back_inserter(hub.face.notes));
                std::ranges::move(branch.below, std::back_inserter(hub.below));
            } else {
                hub.below.push_back(std::move(branch));
            }
        }
        return hub;
    }

    /// A bridge without a box leaves its marks to the first box below it, and its link if that is the narrower.
    void pass_over(Object bridge, Branches& below) {
        for (Note& note : marks_.take(bridge)) {
            note.text = phrases({bridge.selector(), note.text});
            below.front().face.notes.push_back(std::move(note));
        }
        const Lead own = bridge.kind() == Kind::pci && below.size() == 1 ? pcie_lead(bridge) : Lead();
        if (Lead& lead = below.front().lead;
            own.bytes_per_s > 0 && (lead.speed.empty() || own.bytes_per_s < lead.bytes_per_s)) {
            lead = own;
        }
    }

    bool shows(Object device) {
        if (!draft_.is_wanted(device) || outliner_.hides(device)) {
            return false;
        }
        const Tone tone = tone_of(draft_.topology, device);
        if (outliner_.singles_out(device) || marks_.is_ghost(device)) {
            return outliner_.singles_out(device) || !is_clutter(device);
        }
        const std::string_view noun = reason_to_leave_out(device, tone);
        if (!noun.empty()) {
            ++draft_.left_out[std::string(noun)];
        }
        // NVSwitches are their fabric's bar.
        return noun.empty() && tone != Tone::gpu_switch && (draft_.options.all_io || !is_clutter(device));
    }

    /// The noun to count it under; empty if it is drawn, or not worth counting.
    [[nodiscard]] std::string_view reason_to_leave_out(Object device, Tone tone) const {
        const bool all = draft_.options.all_io;
        if (tone == Tone::gpu_switch || (!all && is_clutter(device))) {
            return {};
        }
        if (!all && is_virtual_function(device)) {
            return "virtual function";
        }
        if (!all && management_.contains(device.index())) {
            return "management port";
        }
        if (outliner_.leaves_out_as_double(device)) {
            return "unplaced compute device";
        }
        if (!all && device.kind() != Kind::pci && !states_locality(device)) {
            if (tone == Tone::drive && (is_remote_disk(device) || !draft_.topology.drives().empty())) {
                return "other disk";
            }
            if (tone == Tone::nic && !draft_.topology.nics().empty()) {
                return "other interface";
            }
        }
        if (tone == Tone::drive && (draft_.economy.no_drives || draft_.economy.only_gpus)) {
            return "drive";
        }
        if (draft_.economy.only_gpus && tone != Tone::gpu && !joined_.contains(device.index())) {
            return tone == Tone::nic ? "NIC" : "other device";
        }
        return {};
    }

    Draft& draft_;
    Outliner& outliner_;
    Marks& marks_;
    std::set<std::uint32_t> management_;
    /// What a fabric or a CXL region joins.
    std::set<std::uint32_t> joined_;
    std::map<std::uint32_t, GpuTie> to_cpu_;
};

}  // namespace

void draft_devices(Draft& draft) { DeviceWalk(draft).run(); }

}  // namespace topofile::drawing::block
