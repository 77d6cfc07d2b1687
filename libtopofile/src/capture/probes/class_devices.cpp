#include "capture/probes/class_devices.hpp"

#include "base/text.hpp"

namespace topofile::sysfs {
namespace {

/// The path of a USB device passes through its root hub, `usb1`.
bool is_on_usb(Dir device) {
    for (; device; device = device.parent()) {
        if (device.name().starts_with("usb") && parse_unsigned(device.name().substr(3))) {
            return true;
        }
    }
    return false;
}

}  // namespace

std::vector<ClassDevice> class_devices(const Survey& survey, std::string_view folder) {
    const Dir entries = survey.root / folder;
    std::vector<ClassDevice> found;
    for (std::string& name : entries.names()) {
        const Dir dir = entries / name;
        if (!dir) {
            continue;
        }
        // Where the entry is a folder and not a link, only its `device` leads to the hardware.
        const Dir hardware = dir.parent() == entries ? dir / "device" : dir;
        if (is_on_usb(hardware.parent())) {
            continue;
        }
        found.push_back({.name = std::move(name),
                         .dir = dir,
                         .function = survey.owner_of(hardware),
                         .is_virtual = !hardware || hardware.path().starts_with("sys/devices/virtual/")});
    }
    return found;
}

std::vector<ClassDevice> hardware_devices(const Survey& survey, std::string_view folder) {
    std::vector<ClassDevice> found = class_devices(survey, folder);
    std::erase_if(found, [](const ClassDevice& device) { return device.is_virtual; });
    return found;
}

ObjectBuilder add_device(const Survey& survey, const ClassDevice& device, Kind kind) {
    const ObjectBuilder object = (device.function != nullptr ? device.function->object : survey.machine).add(kind);
    object.set(attr::name, device.name);
    if (device.function == nullptr) {
        if (const auto node = device.dir.read_id("device/numa_node"); survey.node(node) != nullptr) {
            object.set(attr::numa_node, node);
        }
    }
    return object;
}

}  // namespace topofile::sysfs
