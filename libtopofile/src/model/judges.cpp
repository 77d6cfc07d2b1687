#include "model/judges.hpp"

#include <algorithm>
#include <string>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/devices.hpp"
#include "model/gpu_products.hpp"
#include "model/network.hpp"
#include "model/pci_tree.hpp"
#include "model/pcie_link.hpp"
#include "model/sources.hpp"

namespace topofile {
namespace {

/// Tools differ in how they write blanks and punctuation in a name.
std::string without_separators(std::string_view name) {
    std::string text = to_lower(name);
    std::erase_if(text, [](char each) { return each == ' ' || each == '_' || each == '-'; });
    return text;
}

/// True if its port can no longer do what the link did. The margin is for hwloc's overstated figures.
bool is_capped(const PcieLink& was, const PcieLink& now) {
    const auto speed = now.port ? now.port->get(attr::max_link_speed) : std::nullopt;
    return speed && now.width.trained &&
           was.bytes_per_s >
               1.25 * pcie_bytes_per_s(*speed, now.device.get(attr::max_link_width).value_or(*now.width.trained));
}

/// hwloc takes a disk's names from udev, which words them otherwise than sysfs does.
bool named_by_udev(Object before, Object after) { return before.kind() == Kind::block && !same_source(before, after); }

/// A GPU has two. Its driver gives that of the label, and configuration space one of 16 hex digits.
bool has_serial_of_label(Object object) {
    constexpr std::size_t config_digits = 16;
    return object.kind() == Kind::pci && role_of(object) == Role::gpu &&
           object.get(attr::serial)->size() != config_digits;
}

}  // namespace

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
               (one.get(attr::memory_kind) == "nvm" && kind == "cxl_nvm") || (may_be_gpu_memory(one) && kind == "gpu");
    };
    return vaguer(before, after) || vaguer(after, before) ? Weight::info : Weight::error;
}

Weight judge_link_speed(Object before, Object after) {
    if (!link_of(before).may_idle() || !link_of(after).may_idle()) {
        return Weight::error;
    }
    const PcieLink now = link_of(after);
    if (is_capped(link_of(before), now)) {
        return Weight::error;
    }
    const auto speed = now.speed.trained;
    if (speed && speed < link_of(before).speed.trained && speed < now.speed.limit && !now.may_be_idle()) {
        // Only its product says that it cannot be idle.
        return Weight::warning;
    }
    // No idling lowers a limit, but cloud providers write their NCCL files by hand.
    const bool limits = gives_limits_as_links(before) && gives_limits_as_links(after);
    return limits && speed < link_of(before).speed.trained ? Weight::warning : Weight::info;
}

Weight judge_link_width(Object before, Object after) {
    const PcieLink narrow = std::min(link_of(before), link_of(after), [](const PcieLink& one, const PcieLink& other) {
        return one.width.trained < other.width.trained;
    });
    if (narrow.may_idle() && narrow.is_asleep()) {
        return Weight::info;
    }
    return narrow.may_narrow() && narrow.width.trained > 0U ? Weight::warning : Weight::error;
}

Weight judge_link_bandwidth(Object before, Object after) {
    if (judge_link_speed(before, after) == Weight::error) {
        return Weight::error;
    }
    // A GPU may have lost lanes or be idle, unless it is known to have them all.
    const PcieLink now = link_of(after);
    const bool all_lanes = now.width.trained && now.width.trained == now.device.get(attr::max_link_width);
    const bool dropped = now.bytes_per_s < link_of(before).bytes_per_s;
    return dropped && !all_lanes && !now.is_asleep() ? Weight::warning : Weight::info;
}

Weight judge_link_limit(Object before, Object after) {
    // Some GPUs lower their own limit when they idle. A port never does.
    const PcieLink was = link_of(before);
    const auto caps = [&](auto key, auto limit) { return after.get(key) && after.get(key) < limit; };
    const bool capped = caps(attr::max_link_speed, was.speed.limit) || caps(attr::max_link_width, was.width.limit);
    return was.port == before && capped ? Weight::error : Weight::warning;
}

Weight judge_acs(Object before, Object after) {
    return redirects_peer_traffic(before) == redirects_peer_traffic(after) ? Weight::info : Weight::error;
}

Weight judge_state(Object before, Object after) {
    if (!is_up(before).has_value() || !is_up(after).has_value()) {
        return Weight::none;
    }
    if (*is_up(before) && !*is_up(after)) {
        return Weight::error;
    }
    return after.get(attr::state) == unresponsive ? Weight::warning : Weight::info;
}

Weight judge_rate(Object before, Object after) {
    if (!rate_of(before) || !rate_of(after)) {
        return Weight::none;
    }
    return rate_of(after) < rate_of(before) ? Weight::error : Weight::info;
}

Weight judge_bandwidth(Object before, Object /*after*/) {
    return before.kind() == Kind::link ? Weight::error : Weight::warning;
}

Weight judge_pci_setting(Object before, Object after) {
    // An empty port's settings serve nothing, and a card's change when its driver comes or goes.
    const auto is_unused = [](Object function) { return is_bridge(function) && endpoints_in(function).empty(); };
    return is_unused(before) || is_unused(after) || differ_in(AttributeId::driver, before, after) ? Weight::info
                                                                                                  : Weight::warning;
}

Weight judge_bars(Object before, Object after) {
    if (largest_bar(before) != largest_bar(after)) {
        return Weight::warning;
    }
    return same_source(before, after) ? Weight::info : Weight::none;
}

Weight judge_iommu(Object before, Object after) {
    // These two come and go with virtual machines.
    const auto is_lent = [](Object each) {
        return each.get(attr::iommu_mode) == "guest" || each.get(attr::iommu_mode) == "blocked";
    };
    return is_lent(before) || is_lent(after) ? Weight::info : Weight::warning;
}

Weight judge_controller(Object /*before*/, Object after) {
    if (after.get(attr::controller_state) == "live") {
        return Weight::info;
    }
    return is_dead_controller(after) ? Weight::error : Weight::warning;
}

Weight judge_gpu_state(Object /*before*/, Object after) {
    return after.get(attr::gpu_state) == "excluded" || has_failed_to_start(after) ? Weight::error : Weight::silent;
}

bool differ_in(AttributeId attribute, Object before, Object after) {
    const Value* from = value_of(before, attribute);
    const Value* to = value_of(after, attribute);
    return from != nullptr && to != nullptr && *from != *to &&
           (attribute != AttributeId::serial || has_serial_of_label(before) == has_serial_of_label(after));
}

bool is_replaced(Object before, Object after) {
    if (before.kind() == Kind::package) {
        return differ_in(AttributeId::model, before, after) && judge_model(before, after) == Weight::error;
    }
    return differ_in(AttributeId::pci_vendor, before, after) || differ_in(AttributeId::pci_device, before, after);
}

bool is_same_machine(Object one, Object other) {
    bool same = false;
    for (const AttributeSpec& spec : attribute_table()) {
        if (spec.identifying && !spec.counter && spec.cause != Cause::label && value_of(one, spec.id) &&
            value_of(other, spec.id)) {
            if (differ_in(spec.id, one, other)) {
                return false;
            }
            same = true;
        }
    }
    return same;
}

}  // namespace topofile
