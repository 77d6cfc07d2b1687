#include "model/judges.hpp"

#include <algorithm>
#include <string>

#include "base/text.hpp"
#include "model/affinity.hpp"
#include "model/devices.hpp"

namespace topofile {
namespace {

/// Tools differ in how they write blanks and punctuation in a name.
std::string without_separators(std::string_view name) {
    std::string text = to_lower(name);
    std::erase_if(text, [](char each) { return each == ' ' || each == '_' || each == '-'; });
    return text;
}

bool same_source(Object before, Object after) {
    return machine_of(before).get(attr::source) == machine_of(after).get(attr::source);
}

/// hwloc takes a disk's names from udev, which words them otherwise than sysfs does.
bool named_by_udev(Object before, Object after) { return before.kind() == Kind::block && !same_source(before, after); }

bool is_asleep(Object function) {
    const auto gpu = sole_gpu_on(function);
    return gpu && (gpu->get(attr::suspended) == true || function.get(attr::suspended) == true);
}

bool is_up(Object port) { return port.get(attr::state) == "up" || port.get(attr::state) == "active"; }

}  // namespace

std::optional<Object> sole_gpu_on(Object function) {
    // The other functions of a GPU, such as its audio, share its link.
    const Object parent = *function.parent();
    const bool beside_gpu = role_of(function) == Role::other && parent.kind() == Kind::pci;
    std::optional<Object> gpu;
    for (const Object each : (beside_gpu ? parent : function).descendants()) {
        const Role role = is_virtual_function(each) ? Role::other : role_of(each);
        if (role != Role::other && role != Role::bridge) {
            if (role != Role::gpu || gpu) {
                return std::nullopt;
            }
            gpu = each;
        }
    }
    return role_of(function) == Role::gpu ? function : gpu;
}

Weight judge_model(Object before, Object after) {
    const std::string from = without_separators(*before.get(attr::model));
    const std::string to = without_separators(*after.get(attr::model));
    // Another tool may cut a name short, or put the maker before it.
    const bool contained = from.find(to) != std::string::npos || to.find(from) != std::string::npos;
    if (from == to || (contained && !same_source(before, after))) {
        return Weight::none;
    }
    switch (before.kind()) {
        case Kind::machine:
            return Weight::warning;
        // Siblings get like modules from several makers, and a GPU's name is its driver's: the PCI ids tell the
        // product.
        case Kind::dimm:
        case Kind::pci:
        case Kind::compute:
            return Weight::info;
        default:
            return named_by_udev(before, after) ? Weight::info : Weight::error;
    }
}

Weight judge_firmware(Object before, Object after) {
    return named_by_udev(before, after) ? Weight::info : Weight::warning;
}

Weight judge_size(Object before, Object after) {
    // hwloc keeps sizes in KiB.
    if (*before.get(attr::size) / 1024 == *after.get(attr::size) / 1024 && !same_source(before, after)) {
        return Weight::none;
    }
    return Weight::error;
}

Weight judge_memory_kind(Object before, Object after) {
    // A tool that knows nothing of CXL has only the vaguer word.
    const auto vaguer = [](Object one, Object other) {
        const auto kind = other.get(attr::memory_kind);
        return (one.get(attr::memory_kind) == "spm" && kind != "dram") ||
               (one.get(attr::memory_kind) == "nvm" && kind == "cxl_nvm");
    };
    return vaguer(before, after) || vaguer(after, before) ? Weight::info : Weight::error;
}

Weight judge_link_speed(Object before, Object after) {
    return sole_gpu_on(before) && sole_gpu_on(after) ? Weight::info : Weight::error;
}

Weight judge_link_width(Object before, Object after) {
    const bool narrowed = after.get(attr::link_width) < before.get(attr::link_width);
    return is_asleep(narrowed ? after : before) ? Weight::info : Weight::error;
}

Weight judge_link_bandwidth(Object before, Object after) {
    if (judge_link_speed(before, after) == Weight::error) {
        return Weight::error;
    }
    // A GPU may have lost lanes or be idle, unless it is known to have them all.
    const auto width = after.get(attr::link_width);
    const bool all_lanes = width && width == after.get(attr::max_link_width);
    const bool dropped = link_bytes_per_s(after) < link_bytes_per_s(before);
    return dropped && !all_lanes && !is_asleep(after) ? Weight::warning : Weight::info;
}

Weight judge_acs(Object before, Object after) {
    return redirects_peer_traffic(before) == redirects_peer_traffic(after) ? Weight::info : Weight::error;
}

Weight judge_state(Object before, Object after) {
    if (before.get(attr::state) == "unknown" || after.get(attr::state) == "unknown") {
        return Weight::none;
    }
    return is_up(before) && !is_up(after) ? Weight::error : Weight::info;
}

Weight judge_rate(Object before, Object after) {
    // A port that is down reports whatever rate it polls at.
    const auto is_down = [](Object port) { return port.get(attr::state) == "down"; };
    if (is_down(before) || is_down(after)) {
        return Weight::none;
    }
    return after.get(attr::rate) < before.get(attr::rate) ? Weight::error : Weight::info;
}

Weight judge_bandwidth(Object before, Object /*after*/) {
    return before.kind() == Kind::link ? Weight::error : Weight::warning;
}

}  // namespace topofile
