#include <array>

#include "capture/probes/class_devices.hpp"
#include "capture/probes/probes.hpp"
#include "capture/source/fields.hpp"
#include "model/devices.hpp"

namespace topofile::sysfs {
namespace {

void add_drm_nodes(const Survey& survey) {
    for (const ClassDevice& device : hardware_devices(survey, "sys/class/drm")) {
        // `card0-DP-1` is a connector. amdgpu makes spare nodes for all the partitions that a GPU could have, and
        // only KFD knows which are in use.
        if (device.name.find('-') == std::string::npos &&
            !device.dir.parent().parent().name().starts_with("amdgpu_xcp")) {
            add_device(survey, device, Kind::drm);
        }
    }
}

void describe_amd_gpu(const PciFunction& gpu) {
    gpu.object.set(attr::gpu_memory, gpu.dir.read_unsigned("mem_info_vram_total"));
    gpu.dir.copy_text("product_name", gpu.object, attr::model);
    gpu.dir.copy_text("product_number", gpu.object, attr::part_number);
    gpu.dir.copy_text("vbios_version", gpu.object, attr::firmware);
    gpu.dir.copy_text("serial_number", gpu.object, attr::serial);
    if (const auto id = gpu.dir.read_text("unique_id", leave_out)) {
        gpu.object.set(attr::uuid, "GPU-" + *id);
    }
    // Unlike the files above, these read the GPU's registers.
    if (!gpu.keep_asleep) {
        gpu.dir.copy_text("current_compute_partition", gpu.object, attr::partition_mode);
        gpu.dir.copy_text("current_memory_partition", gpu.object, attr::memory_partition_mode);
    }
}

std::optional<std::string> without_uuid(std::string_view information) {
    return only_fields(information, std::array<std::string_view, 5>{"Model", "Video BIOS", "Device Minor",
                                                                    "GPU Excluded", "Blacklisted"});
}

void describe_nvidia_gpu(const Dir& dir, const PciFunction& gpu) {
    const std::string information = dir.read_bytes("information", without_uuid).value_or("");
    // The driver prints question marks, or `Unknown`, for a GPU that it has not started.
    const auto known = [&information](std::string_view name) {
        const std::optional<std::string_view> value = field(information, name);
        return value && value != "Unknown" && value->find("??") == value->npos ? value : std::nullopt;
    };
    gpu.object.set(attr::model, known("Model"));
    gpu.object.set(attr::uuid, known("GPU UUID"));
    gpu.object.set(attr::firmware, known("Video BIOS"));
    gpu.object.set(attr::device_minor, number_field(information, "Device Minor"));
    if (field(information, "GPU Excluded") == "Yes" || field(information, "Blacklisted") == "Yes") {
        gpu.object.set(attr::gpu_state, "excluded");
    } else if (field(information, "Video BIOS")) {
        gpu.object.set(attr::gpu_state, known("Video BIOS") ? "started" : "unstarted");
    }
}

/// Where the CPUs can reach a GPU's memory coherently, it is a NUMA node.
void claim_nvidia_node(const Survey& survey, const Dir& dir, const PciFunction& gpu) {
    const std::string status = dir.read_bytes("numa_status").value_or("");
    const NumaNode* const node = survey.node(number_field(status, "Node"));
    if (node == nullptr || !node->cpus.empty()) {
        return;
    }
    if (const auto size = parse_hex(field(status, "Size").value_or("")); size > 0U) {
        gpu.object.set(attr::gpu_memory, size);
    }
    node->object.set(attr::memory_kind, "gpu");
    node->object.set(attr::gpu_memory_state, field(status, "Status"));
    node->object.refer(attr::backed_by, gpu.object);
    if (!gpu.locality.cpus.empty()) {
        node->object.set(attr::local_cpus, gpu.locality.cpus);
    }
}

}  // namespace

void probe_gpu(Survey& survey) {
    add_drm_nodes(survey);
    for (const auto& [address, function] : survey.functions) {
        const std::uint64_t* const vendor = function.object.find(attr::pci_vendor);
        if (vendor != nullptr && *vendor == amd_vendor) {
            describe_amd_gpu(function);
        }
    }
    read_kfd_topology(survey);

    const Dir nvidia = survey.root / "proc/driver/nvidia/gpus";
    for (const std::string& name : survey.settings.on("gpu.nvidia") ? nvidia.names() : std::vector<std::string>()) {
        if (const PciFunction* const gpu = survey.function(PciAddress::parse(name))) {
            claim_nvidia_node(survey, nvidia / name, *gpu);
            if (!gpu->keep_asleep) {
                describe_nvidia_gpu(nvidia / name, *gpu);
            }
        }
    }
}

void probe_accel(Survey& survey) {
    for (const ClassDevice& device : hardware_devices(survey, "sys/class/accel")) {
        add_device(survey, device, Kind::accel);
    }
    for (const ClassDevice& device : hardware_devices(survey, "sys/class/ve")) {
        const ObjectBuilder engine = add_device(survey, device, Kind::accel);
        engine.set(attr::since_reader, 1);
        engine.set(attr::subtype, "VectorEngine");
        device.dir.copy_text("fw_version", engine, attr::firmware);
        device.dir.copy_text("serial", engine, attr::serial);
    }
    for (const ClassDevice& device : hardware_devices(survey, "sys/class/dma")) {
        add_device(survey, device, Kind::device).set(attr::subtype, "DMA");
    }
}

}  // namespace topofile::sysfs
