#include "model/pcie_link.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/units.hpp"
#include "model/gpu_products.hpp"
#include "model/selector.hpp"
#include "model/sources.hpp"
#include "model/store.hpp"

namespace topofile {
namespace {

template <class T>
LinkFigure<T> figure_of(const PcieLink& link, Key<T> trained, Key<T> limit) {
    const auto own = link.device.get(trained);
    // Emulators and some switches give a port no lanes. Its figures then count only where the device bears them out.
    const auto of_port = [&](Key<T> key, Key<std::uint64_t> lanes) {
        const auto figure = link.port ? link.port->get(key) : std::nullopt;
        return figure > T{} && (link.port->get(lanes) > 0U || (key.id == limit.id && figure >= own)) ? figure
                                                                                                     : std::nullopt;
    };
    const auto port_limit = of_port(limit, attr::max_link_width);
    const auto stated_limit = link.device.get(limit);
    const auto own_limit = stated_limit > T{} ? stated_limit : std::nullopt;
    // Above a device that was left asleep, the port shows only that sleep.
    const bool unread = !own && link.device.get(attr::suspended) == true;
    return {.trained = unread ? std::nullopt : narrower(own, of_port(trained, attr::link_width)),
            .limit = own_limit ? narrower(own_limit, port_limit) : own_limit,
            .certain = own && own_limit && port_limit};
}

}  // namespace

PcieLink link_of(Object function) {
    PcieLink link{.device = follow(function, attr::physical_function).value_or(function)};
    if (const auto below = function.children(); faces_down(function)) {
        const auto first = std::ranges::find(below, Kind::pci, &Object::kind);
        link.device = first != below.end() ? *first : function;
    }
    if (const auto above = link.device.parent(); above && link.device.kind() == Kind::pci && faces_down(*above)) {
        link.port = above;
    }
    // In a guest, a virtual function answers although it claims no lanes and no speed.
    if (link.port && link.device.get(attr::link_width) == 0U && is_emulated(*link.port) &&
        !link.device.get(attr::link_speed) && !is_dead(link.device)) {
        return link;
    }
    link.speed = figure_of(link, attr::link_speed, attr::max_link_speed);
    link.width = figure_of(link, attr::link_width, attr::max_link_width);
    if (link.speed.trained && link.width.trained) {
        link.bytes_per_s = pcie_bytes_per_s(*link.speed.trained, *link.width.trained);
    } else {
        const auto ports =
            link.port && link.device.get(attr::suspended) != true ? bytes_per_s_at(*link.port) : std::nullopt;
        link.bytes_per_s = narrower(bytes_per_s_at(link.device), ports > 0.0 ? ports : std::nullopt);
    }
    return link;
}

std::optional<double> bytes_per_s_at(Object end) {
    if (end.get(attr::link_speed) && end.get(attr::link_width)) {
        return pcie_bytes_per_s(*end.get(attr::link_speed), *end.get(attr::link_width));
    }
    const auto gigabytes = end.get(attr::link_bandwidth);
    return gigabytes ? std::optional(*gigabytes * 1e9) : std::nullopt;
}

bool is_dead(Object function) {
    return function.get(attr::unreachable) == true ||
           (function.get(attr::link_width) == 0U && !function.get(attr::max_link_width) &&
            sees(function, Sight::dead_cards));
}

std::optional<double> PcieLink::full_bytes_per_s() const {
    return speed.limit && width.limit ? pcie_bytes_per_s(*speed.limit, *width.limit)
                                      : std::max(bytes_per_s, bytes_per_s_at(device));
}

std::string PcieLink::label() const {
    if (width.trained == 0U) {
        return "no link";
    }
    if (bytes_per_s && !(speed.trained && width.trained)) {
        return format_bandwidth(*bytes_per_s);
    }
    std::string text;
    if (speed.trained) {
        const auto generation = pcie_generation(*speed.trained);
        text = generation ? fmt::format("Gen{}", *generation) : format_rounded(*speed.trained) + " GT/s";
    }
    return width.trained ? fmt::format("{}{}x{}", text, text.empty() ? "" : " ", *width.trained) : text;
}

std::optional<Object> PcieLink::sole_gpu() const {
    const Role own = role_of(device);
    if (own != Role::other && own != Role::bridge) {
        return own == Role::gpu ? std::optional(device) : std::nullopt;
    }
    // The other functions of a GPU, such as its audio, share its link.
    const auto served = those_below(detail::Internals::store(device).working_functions,
                                    own == Role::other ? port.value_or(device) : device);
    return served.size() == 1 && role_of(served.front()) == Role::gpu ? std::optional(served.front()) : std::nullopt;
}

std::optional<std::uint64_t> PcieLink::performance_state() const {
    const std::optional<Object> gpu = sole_gpu();
    return gpu ? gpu->get(attr::performance_state) : std::nullopt;
}

bool PcieLink::may_idle() const {
    constexpr std::uint64_t display_class = 0x03;
    return device.get(attr::pci_class).value_or(0) >> 8 == display_class || sole_gpu();
}

bool PcieLink::is_asleep() const {
    // vfio suspends whatever no guest is using, with no driver that would narrow the link.
    const auto suspended = [](std::optional<Object> end) {
        return end && end->get(attr::suspended) == true && !(is_kept_for_guest(*end) && end->get(attr::link_width));
    };
    return suspended(device) || suspended(port) || suspended(sole_gpu());
}

bool PcieLink::may_narrow() const {
    const std::optional<Object> gpu = sole_gpu();
    return gpu && narrows_when_idle(*gpu);
}

bool PcieLink::should_be_at_full_speed() const {
    constexpr std::uint64_t slowest_busy_state = 2;
    const std::optional<Object> gpu = sole_gpu();
    const auto state = performance_state();
    return state ? *state <= slowest_busy_state : !may_idle() || (gpu && keeps_link_speed(*gpu));
}

bool PcieLink::may_be_idle() const {
    constexpr double idle_speed = 2.5;
    // That a GPU never idles is known only from nvidia-smi, which wakes it.
    const std::optional<Object> gpu = sole_gpu();
    return may_idle() && (!gpu || !keeps_link_speed(*gpu) || speed.trained == idle_speed || is_asleep());
}

}  // namespace topofile
