#include "format/hwloc/vocabulary.hpp"

#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "model/values.hpp"

namespace topofile::hwloc {
namespace {

using enum Kind;
using enum Spelling;
using Id = AttributeId;

// clang-format off
constexpr auto infos = std::to_array<InfoSpec>({
    {.on = {machine}, .name = "DMIProductName", .attribute = Id::model},
    {.on = {machine}, .name = "DMIProductSerial", .attribute = Id::serial},
    {.on = {machine}, .name = "DMIProductUUID", .attribute = Id::uuid},
    {.on = {machine}, .name = "DMIBoardVendor", .attribute = Id::board_vendor},
    {.on = {machine}, .name = "DMIBoardName", .attribute = Id::board_model},
    {.on = {machine}, .name = "DMIBoardSerial", .attribute = Id::board_serial},
    {.on = {machine}, .name = "DMIChassisSerial", .attribute = Id::chassis_serial},
    {.on = {machine}, .name = "DMIChassisAssetTag", .attribute = Id::asset_tag},
    {.on = {machine}, .name = "DMIBIOSVendor", .attribute = Id::bios_vendor},
    {.on = {machine}, .name = "DMIBIOSVersion", .attribute = Id::bios_version},
    {.on = {machine}, .name = "DMIBIOSDate", .attribute = Id::bios_date},
    {.on = {machine}, .name = "DMISysVendor", .attribute = Id::vendor},
    {.on = {machine}, .name = "OSRelease", .attribute = Id::kernel_release},
    {.on = {machine}, .name = "HostName", .attribute = Id::host_name},
    {.on = {machine}, .name = "Architecture", .attribute = Id::architecture},

    {.on = {package}, .name = "CPUVendor", .attribute = Id::vendor},
    {.on = {package}, .name = "CPUFamilyNumber", .attribute = Id::cpu_family},
    {.on = {package}, .name = "CPUModelNumber", .attribute = Id::cpu_model_number},
    {.on = {package}, .name = "CPUModel", .attribute = Id::model},
    {.on = {package}, .name = "CPUStepping", .attribute = Id::cpu_stepping},
    {.on = {cpu_kind}, .name = "CoreType", .attribute = Id::core_type, .spelling = core_type},
    {.on = {cpu_kind}, .name = "FrequencyMaxMHz", .attribute = Id::max_frequency},
    {.on = {cpu_kind}, .name = "FrequencyBaseMHz", .attribute = Id::base_frequency},
    {.on = {cpu_kind}, .name = "LinuxCapacity", .attribute = Id::capacity},

    {.on = {numa}, .name = "MemoryTier", .attribute = Id::memory_tier},
    {.on = {dimm}, .name = "DeviceLocation", .attribute = Id::slot},
    {.on = {dimm}, .name = "BankLocation", .attribute = Id::bank},
    {.on = {dimm}, .name = "AssetTag", .attribute = Id::asset_tag},
    {.on = {dimm}, .name = "PartNumber", .attribute = Id::model},
    {.on = {dimm}, .name = "FormFactor", .attribute = Id::form_factor},
    {.on = {dimm}, .name = "Type", .attribute = Id::technology},
    {.on = {dimm}, .name = "Rank", .attribute = Id::ranks},
    {.on = {dimm, block, dax}, .name = "Size", .attribute = Id::size, .spelling = kibibytes},
    {.on = {dimm, block}, .name = "Vendor", .attribute = Id::vendor},
    {.on = {dimm, block, cxl_memdev}, .name = "SerialNumber", .attribute = Id::serial},
    {.on = {block}, .name = "SectorSize", .attribute = Id::sector_size},
    {.on = {block}, .name = "Model", .attribute = Id::model},
    {.on = {block}, .name = "Revision", .attribute = Id::firmware},
    {.on = {cxl_memdev}, .name = "CXLRAMSize", .attribute = Id::ram_size, .spelling = kibibytes},
    {.on = {cxl_memdev}, .name = "CXLPMEMSize", .attribute = Id::pmem_size, .spelling = kibibytes},

    {.on = {pci}, .name = "PCISlot", .attribute = Id::slot},
    {.on = {pci}, .name = "PCIVendor", .attribute = Id::vendor_name},
    {.on = {pci}, .name = "PCIDevice", .attribute = Id::device_name},
    {.on = {net}, .name = "Address", .attribute = Id::mac},
    {.on = {net}, .name = "Port", .attribute = Id::port_number, .spelling = counted_from_one},
    {.on = {rdma}, .name = "NodeGUID", .attribute = Id::guid},
    {.on = {rdma}, .name = "SysImageGUID", .attribute = Id::system_guid},

    {.on = {compute}, .name = "GPUVendor", .attribute = Id::vendor},
    {.on = {compute}, .name = "GPUModel", .attribute = Id::model},
    {.on = {compute}, .name = "NVIDIASerial", .attribute = Id::serial, .runtime = "nvml"},
    {.on = {compute}, .name = "NVIDIAUUID", .attribute = Id::uuid, .runtime = "nvml"},
    {.on = {compute}, .name = "CUDAGlobalMemorySize", .attribute = Id::gpu_memory, .spelling = kibibytes, .runtime = "cuda"},
    {.on = {compute}, .name = "CUDAMultiProcessors", .attribute = Id::compute_units, .runtime = "cuda"},
    {.on = {compute}, .name = "AMDSerial", .attribute = Id::serial, .runtime = "rsmi"},
    {.on = {compute}, .name = "AMDUUID", .attribute = Id::uuid, .spelling = amd_uuid, .runtime = "rsmi"},
    {.on = {compute}, .name = "RSMIVRAMSize", .attribute = Id::gpu_memory, .spelling = kibibytes, .runtime = "rsmi"},
    {.on = {compute}, .name = "OpenCLComputeUnits", .attribute = Id::compute_units, .runtime = "opencl"},
    {.on = {compute}, .name = "OpenCLGlobalMemorySize", .attribute = Id::gpu_memory, .spelling = kibibytes, .runtime = "opencl"},
    {.on = {compute}, .name = "LevelZeroVendor", .attribute = Id::vendor, .runtime = "levelzero"},
    {.on = {compute}, .name = "LevelZeroModel", .attribute = Id::model, .runtime = "levelzero"},
    {.on = {compute}, .name = "LevelZeroSerialNumber", .attribute = Id::serial, .runtime = "levelzero"},
    {.on = {compute}, .name = "LevelZeroUUID", .attribute = Id::uuid, .runtime = "levelzero"},
    {.on = {compute}, .name = "LevelZeroHBMSize", .attribute = Id::gpu_memory, .spelling = kibibytes, .runtime = "levelzero"},
    {.on = {compute}, .name = "LevelZeroDDRSize", .attribute = Id::gpu_memory, .spelling = kibibytes, .runtime = "levelzero"},
    {.on = {compute}, .name = "LevelZeroMemorySize", .attribute = Id::gpu_memory, .spelling = kibibytes, .runtime = "levelzero"},
    {.on = {compute}, .name = "MICMemorySize", .attribute = Id::gpu_memory, .spelling = kibibytes, .runtime = "mic"},
});
// clang-format on

constexpr DeviceType storage{.number = 0, .mask = 1};
constexpr DeviceType memory{.number = 0, .mask = 2};
constexpr DeviceType display{.number = 1, .mask = 4};
constexpr DeviceType managed_gpu{.number = 1, .mask = 4 | 8};
constexpr DeviceType network{.number = 2, .mask = 16};
constexpr DeviceType open_fabrics{.number = 3, .mask = 16 | 32};
constexpr DeviceType dma{.number = 4, .mask = 64};
constexpr DeviceType coprocessor{.number = 5, .mask = 8};
constexpr DeviceType computing_gpu{.number = 5, .mask = 4 | 8};

/// The first row that fits counts. The last fits anything.
constexpr auto devices = std::to_array<DeviceSpec>({
    {.kind = dax, .type = memory, .name_prefix = "dax"},
    {.kind = cxl_memdev, .type = memory, .name_prefix = "mem", .subtype = "CXLMem"},
    {.kind = block, .type = storage},
    {.kind = compute, .type = managed_gpu, .name_prefix = "nvml", .subtype = "NVML", .runtime = "nvml"},
    {.kind = compute, .type = managed_gpu, .name_prefix = "rsmi", .subtype = "RSMI", .runtime = "rsmi"},
    {.kind = compute, .type = computing_gpu, .name_prefix = "cuda", .subtype = "CUDA", .runtime = "cuda"},
    {.kind = compute, .type = computing_gpu, .name_prefix = "opencl", .subtype = "OpenCL", .runtime = "opencl"},
    {.kind = compute, .type = computing_gpu, .name_prefix = "ze", .subtype = "LevelZero", .runtime = "levelzero"},
    {.kind = compute, .type = coprocessor, .name_prefix = "mic", .subtype = "MIC", .runtime = "mic"},
    {.kind = compute, .type = display, .name_prefix = ":", .subtype = "Display", .runtime = "gl"},
    {.kind = accel, .type = coprocessor, .name_prefix = "accel"},
    {.kind = compute, .type = coprocessor},
    {.kind = drm, .type = display},
    {.kind = rdma, .type = open_fabrics},
    {.kind = net, .type = network},
    {.kind = device, .type = dma},
});

struct CoreTypeSpec {
    std::string_view ours;
    std::string_view theirs;
};

constexpr auto core_types = std::to_array<CoreTypeSpec>({
    {.ours = "performance", .theirs = "IntelCore"},
    {.ours = "efficiency", .theirs = "IntelAtom"},
    {.ours = "low_power", .theirs = "IntelLowPower"},
});

constexpr std::string_view size_suffix = "KiB";
constexpr std::uint64_t kibibyte = 1024;
/// ROCm takes a UUID with this in front, and hwloc records it without.
constexpr std::string_view amd_prefix = "GPU-";

std::optional<Value> decode_size(std::string_view text) {
    if (text.ends_with(size_suffix)) {
        text.remove_suffix(size_suffix.size());
    }
    const auto count = parse_unsigned(text);
    return count && *count <= UINT64_MAX / kibibyte ? std::optional<Value>(*count * kibibyte) : std::nullopt;
}

std::string spell(const InfoSpec& info, const Value& value, int version) {
    switch (info.spelling) {
        case kibibytes:
            return fmt::format("{}{}", std::get<std::uint64_t>(value) / kibibyte, version >= 3 ? size_suffix : "");
        case counted_from_one:
            return fmt::to_string(std::get<std::uint64_t>(value) + 1);
        case amd_uuid:
            if (const auto& uuid = std::get<std::string>(value); uuid.starts_with(amd_prefix)) {
                return uuid.substr(amd_prefix.size());
            }
            break;
        case core_type:
            if (const auto* type = row_with(core_types, &CoreTypeSpec::ours, std::get<std::string>(value))) {
                return std::string(type->theirs);
            }
            break;
        case same:
            break;
    }
    return format_value(spec_of(info.attribute), value);
}

}  // namespace

std::optional<std::string_view> kept_info(Object object, std::string_view name) {
    const auto is_it = [&](Object child) { return child.kind() == Kind::info && child.get(attr::name) == name; };
    const Object* const info = row_where(object.children(), is_it);
    return info ? info->get(attr::value) : std::nullopt;
}

std::string_view cache_type_name(Object cache) {
    static constexpr auto for_data = std::to_array({"", "L1Cache", "L2Cache", "L3Cache", "L4Cache", "L5Cache"});
    static constexpr auto for_instructions = std::to_array({"", "L1iCache", "L2iCache", "L3iCache"});
    using Names = std::span<const char* const>;
    const Names names = cache.get(attr::cache_type) == "instruction" ? Names(for_instructions) : Names(for_data);
    const std::uint64_t level = *cache.get(attr::level);
    return level < names.size() ? names[level] : "";
}

std::span<const InfoSpec> info_table() { return infos; }

std::optional<Value> decode(const InfoSpec& info, std::string_view text) {
    text = trim(text);
    if (text.empty()) {
        return std::nullopt;
    }
    switch (info.spelling) {
        case kibibytes:
            return decode_size(text);
        case counted_from_one: {
            const std::uint64_t number = parse_unsigned(text).value_or(0);
            return number > 0 ? std::optional<Value>(number - 1) : std::nullopt;
        }
        case amd_uuid:
            // A GPU without a UUID reports zeros.
            return parse_hex(text) == 0 ? std::nullopt : std::optional<Value>(fmt::format("{}{}", amd_prefix, text));
        case core_type:
            if (const auto* type = row_with(core_types, &CoreTypeSpec::theirs, text)) {
                text = type->ours;
            }
            break;
        case same:
            break;
    }
    return parse_value(spec_of(info.attribute), text);
}

std::optional<std::string> encode(const InfoSpec& info, const Value& value, int version) {
    std::string text = spell(info, value, version);
    return decode(info, text) == value ? std::optional(std::move(text)) : std::nullopt;
}

const DeviceSpec& device_spec(std::uint64_t type, int version, std::string_view name, std::string_view subtype) {
    for (const DeviceSpec& spec : devices) {
        const bool by_name = !spec.name_prefix.empty();
        const std::uint64_t shared_bits = type & spec.type.mask;
        const bool typed = version < 3 ? type == spec.type.number
                           : by_name   ? shared_bits != 0
                                       : shared_bits == spec.type.mask;
        const bool named = name.starts_with(spec.name_prefix) || (!subtype.empty() && subtype == spec.subtype);
        if (typed && named) {
            return spec;
        }
    }
    return devices.back();
}

const DeviceSpec* device_spec(Kind kind, std::string_view runtime) {
    return row_where(devices, [&](const DeviceSpec& spec) {
        return spec.kind == kind && (spec.runtime.empty() || spec.runtime == runtime);
    });
}

}  // namespace topofile::hwloc
