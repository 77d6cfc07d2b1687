#include "model/judges.hpp"

#include <algorithm>
#include <string>

#include "base/text.hpp"
#include "model/affinity.hpp"
#include "model/devices.hpp"

namespace topofile {
namespace {

/// Tools differ in how they write blanks and punctuation in a name.
std::string letters_and_digits(std::string_view name) {
    std::string text = to_lower(name);
    std::erase_if(text, [](char each) { return each == ' ' || each == '_' || each == '-'; });
    return text;
}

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
    const std::string from = letters_and_digits(*before.get(attr::model));
    const std::string to = letters_and_digits(*after.get(attr::model));
    // Another tool may cut a name short, or put the maker before it.
    const bool same_tool = machine_of(before).get(attr::source) == machine_of(after).get(attr::source);
    if (from == to || (!same_tool && (from.find(to) != std::string::npos || to.find(from) != std::string::npos))) {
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
            return Weight::error;
    }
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
