#include <set>

#include "capture/probes/class_devices.hpp"
#include "capture/probes/probes.hpp"

namespace topofile::sysfs {
namespace {

/// The unit of a block device's `size`, whatever its own sectors are.
constexpr std::uint64_t kernel_sector_bytes = 512;

/// The kernel's copy of the SCSI page that holds the serial number, after four bytes of header.
std::optional<std::string> scsi_serial(const Dir& device) {
    constexpr std::size_t header_bytes = 4;
    const std::string page = device.read_bytes("vpd_pg80", leave_out).value_or("");
    const std::string_view serial = trim(std::string_view(page).substr(std::min(page.size(), header_bytes)));
    return serial.empty() ? std::nullopt : std::optional<std::string>(serial);
}

void describe_drive(const Dir& device, ObjectBuilder object) {
    device.copy_text("model", object, attr::model);
    device.copy_text("firmware_rev", object, attr::firmware);
    device.copy_text("serial", object, attr::serial);
}

void describe_disk(const Dir& device, ObjectBuilder block) {
    describe_drive(device, block);
    // Only a SCSI disk has `rev`. For others, `vendor` is a bus's id.
    if (const auto revision = device.read_text("rev")) {
        if (revision != "n/a") {
            block.set(attr::firmware, revision);
        }
        block.set(attr::serial, scsi_serial(device));
        device.copy_text("vendor", block, attr::vendor);
    }
}

/// SCSI's transport classes put a folder of their own above the target.
std::optional<std::string_view> remote_transport(Dir disk) {
    for (; disk; disk = disk.parent()) {
        if (disk.name().starts_with("session") || disk.name().starts_with("rport-")) {
            return disk.name().starts_with("session") ? "iscsi" : "fc";
        }
    }
    return std::nullopt;
}

/// A multipath disk lies in its subsystem's folder, beside a link to each controller. It goes under the first.
const PciFunction* first_path(const Survey& survey, const Dir& subsystem) {
    const PciFunction* first = nullptr;
    for (const Dir::Numbered& controller : subsystem.numbered("nvme")) {
        const PciFunction* const function = survey.owner_of(subsystem / controller.name);
        if (function != nullptr && (first == nullptr || function->address < first->address)) {
            first = function;
        }
    }
    return first;
}

}  // namespace

void probe_block(Survey& survey) {
    std::set<const PciFunction*> with_controller;
    for (const ClassDevice& device : hardware_devices(survey, "sys/class/nvme")) {
        const ObjectBuilder controller = add_device(survey, device, Kind::nvme);
        describe_drive(device.dir, controller);
        device.dir.copy_text("state", controller, attr::controller_state);
        with_controller.insert(device.function);
    }
    const std::string_view disks = survey.root / "sys/class/block" ? "sys/class/block" : "sys/block";
    for (ClassDevice& device : class_devices(survey, disks)) {
        const Dir& dir = device.dir;
        if (dir.parent().name().starts_with("nvme-subsys")) {
            device.function = first_path(survey, dir.parent());
            device.is_virtual = device.function == nullptr;
        }
        // The hidden ones are the single paths of a multipath disk.
        if (device.is_virtual || dir.read_text("partition") || dir.read_unsigned("hidden") == 1U) {
            continue;
        }
        const ObjectBuilder block = add_device(survey, device, Kind::block);
        if (const auto sectors = dir.read_unsigned("size", UINT64_MAX / kernel_sector_bytes)) {
            block.set(attr::size, *sectors * kernel_sector_bytes);
        }
        block.set(attr::transport, remote_transport(dir));
        block.set(attr::sector_size, dir.read_unsigned("queue/hw_sector_size"));
        // An NVMe drive is described once, on its controller, so that new firmware is one change.
        if (!device.name.starts_with("nvme") || !with_controller.contains(device.function)) {
            describe_disk(dir / "device", block);
        }
    }
}

}  // namespace topofile::sysfs
