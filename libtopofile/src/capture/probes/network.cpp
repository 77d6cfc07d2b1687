#include "model/network.hpp"

#include <cmath>

#include "capture/probes/class_devices.hpp"
#include "capture/probes/probes.hpp"

namespace topofile::sysfs {
namespace {

/// From the kernel's ARPHRD numbers.
std::optional<std::string_view> link_layer_of(std::optional<std::uint64_t> type) {
    constexpr std::uint64_t ethernet = 1;
    constexpr std::uint64_t infiniband = 32;
    if (type == ethernet) {
        return "ethernet";
    }
    return type == infiniband ? std::optional<std::string_view>("infiniband") : std::nullopt;
}

void add_interface(const Survey& survey, const ClassDevice& device, bool wants_speed) {
    const Dir& dir = device.dir;
    const ObjectBuilder net = add_device(survey, device, Kind::net);
    dir.copy_text("address", net, attr::mac);
    net.set(attr::link_layer, link_layer_of(dir.read_unsigned("type")));
    net.set(attr::port_number, dir.read_unsigned("dev_port"));

    const std::optional<std::string> state = dir.read_text("operstate");
    if (state && state != "unknown") {
        net.set(attr::state, to_lower(*state));
    }
    // Reading the speed calls the driver. Older kernels print its -1 unsigned.
    const bool asleep = device.function != nullptr && device.function->keep_asleep;
    if (wants_speed && !asleep && state != "down") {
        if (const auto speed = dir.read_id("speed"); speed > 0U && speed != UINT32_MAX && speed != UINT16_MAX) {
            net.set(attr::rate, speed);
        }
    }
}

/// `4: ACTIVE` gives `active`.
std::optional<std::string> parse_port_state(std::string_view text) {
    const std::vector<std::string_view> parts = words(text);
    return parts.size() >= 2 && parts[0].ends_with(':') ? std::optional(to_lower(trim(text.substr(parts[0].size()))))
                                                        : std::nullopt;
}

/// `100 Gb/sec (4X EDR)` gives Mbit/s.
std::optional<std::uint64_t> parse_port_rate(std::string_view text) {
    const std::size_t unit = text.find(" Gb/sec");
    const std::optional<double> rate = unit != text.npos ? parse_real(text.substr(0, unit)) : std::nullopt;
    return rate >= 0 && rate < 1e9 ? std::optional(static_cast<std::uint64_t>(std::llround(*rate * 1000)))
                                   : std::nullopt;
}

void add_port(Survey& survey, ObjectBuilder rdma, const Dir& dir, std::uint32_t number) {
    const ObjectBuilder port = rdma.add(Kind::port);
    port.set(attr::id, number);
    const auto state = dir.read_as("state", "a state such as 4: ACTIVE", parse_port_state);
    port.set(attr::state, state);
    if (!state && dir.fails_to_read("state")) {
        port.set(attr::state, unresponsive);
    }
    port.set(attr::physical_state, dir.read_as("phys_state", "a state such as 5: LinkUp", parse_port_state));
    // A port that is down reports a default rate.
    if (state != "down") {
        port.set(attr::rate, dir.read_as("rate", "a rate such as 100 Gb/sec", parse_port_rate));
    }
    const std::string layer = to_lower(dir.read_text("link_layer").value_or(""));
    if (!layer.empty() && layer != "unknown") {
        port.set(attr::link_layer, layer);
    }
    if (layer != "ethernet") {
        dir.copy_text("lid", port, attr::fabric_address);
        survey.ports.emplace_back(dir, port);
    }
}

}  // namespace

void probe_net(Survey& survey) {
    const bool wants_speed = survey.settings.on("net.speed");
    for (const ClassDevice& device : hardware_devices(survey, "sys/class/net")) {
        add_interface(survey, device, wants_speed);
    }
    for (const ClassDevice& device : hardware_devices(survey, "sys/class/cxi")) {
        const ObjectBuilder cxi = add_device(survey, device, Kind::cxi);
        const Dir properties = device.dir / "device/properties";
        properties.copy_text("nid", cxi, attr::fabric_address);
        if (const auto version = properties.read_text("cassini_version")) {
            cxi.set(attr::model, "Cassini " + *version);
        }
    }
}

void probe_rdma(Survey& survey) {
    for (const ClassDevice& device : hardware_devices(survey, "sys/class/infiniband")) {
        const ObjectBuilder rdma = add_device(survey, device, Kind::rdma);
        device.dir.copy_text("hca_type", rdma, attr::model);
        device.dir.copy_text("fw_ver", rdma, attr::firmware);
        device.dir.copy_text("board_id", rdma, attr::board_id);
        device.dir.copy_text("node_guid", rdma, attr::guid);
        device.dir.copy_text("sys_image_guid", rdma, attr::system_guid);
        const Dir ports = device.dir / "ports";
        for (const Dir::Numbered& port : ports.numbered("")) {
            add_port(survey, rdma, ports / port.name, port.number);
        }
    }
}

}  // namespace topofile::sysfs
