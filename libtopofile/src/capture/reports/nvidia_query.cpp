// `nvidia-smi -q`, as text and as XML. One table serves both.
#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <pugixml.hpp>

#include "base/limits.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "capture/reports/scanner.hpp"

namespace topofile::reports {
namespace {

struct GpuFieldSpec {
    GpuField field{};
    /// Below `gpu`, or below `mig_device`.
    const char* xml_path = "";
    /// The end of the last heading above it. Empty for a name that stands only once.
    std::string_view heading;
    std::string_view name;
    bool identifying = false;
};

// clang-format off
constexpr auto gpu_fields = std::to_array<GpuFieldSpec>({
    {GpuField::model, "product_name", "", "Product Name"},
    {GpuField::mig_mode, "mig_mode/current_mig", "MIG Mode", "Current"},
    {GpuField::multiprocessors, "device_attributes/shared/multiprocessor_count", "", "Multiprocessor count"},
    {GpuField::serial, "serial", "", "Serial Number", true},
    {GpuField::uuid, "uuid", "", "GPU UUID", true},
    {GpuField::minor, "minor_number", "", "Minor Number"},
    {GpuField::firmware, "vbios_version", "", "VBIOS Version"},
    {GpuField::subclass, "pci/pci_sub_class", "", "Sub Classcode"},
    {GpuField::ids, "pci/pci_device_id", "", "Device Id"},
    {GpuField::subsystem_ids, "pci/pci_sub_system_id", "", "Sub System Id"},
    {GpuField::max_generation, "pci/pci_gpu_link_info/pcie_gen/max_link_gen", "PCIe Generation", "Max"},
    {GpuField::generation, "pci/pci_gpu_link_info/pcie_gen/current_link_gen", "PCIe Generation", "Current"},
    {GpuField::max_width, "pci/pci_gpu_link_info/link_widths/max_link_width", "Link Width", "Max"},
    {GpuField::width, "pci/pci_gpu_link_info/link_widths/current_link_width", "Link Width", "Current"},
    {GpuField::memory, "fb_memory_usage/total", "FB Memory Usage", "Total"},
    {GpuField::part_number, "board_part_number", "", "Board Part Number"},
    {GpuField::bar, "bar1_memory_usage/total", "BAR1 Memory Usage", "Total"},
    {GpuField::performance_state, "performance_state", "", "Performance State"},
    {GpuField::replays, "pci/replay_counter", "", "Replays Since Reset"},
    {GpuField::dram_corrected, "ecc_errors/volatile/dram_correctable", "", "DRAM Correctable"},
    {GpuField::dram_corrected, "ecc_errors/volatile/single_bit/total", "Single Bit", "Total"},
    {GpuField::dram_uncorrected, "ecc_errors/volatile/dram_uncorrectable", "", "DRAM Uncorrectable"},
    {GpuField::dram_uncorrected, "ecc_errors/volatile/double_bit/total", "Double Bit", "Total"},
    {GpuField::sram_corrected, "ecc_errors/volatile/sram_correctable", "", "SRAM Correctable"},
    {GpuField::sram_uncorrected, "ecc_errors/volatile/sram_uncorrectable", "", "SRAM Uncorrectable"},
    {GpuField::sram_uncorrected, "ecc_errors/volatile/sram_uncorrectable_secded", "", "SRAM Uncorrectable SEC-DED"},
    {GpuField::sram_parity, "ecc_errors/volatile/sram_uncorrectable_parity", "", "SRAM Uncorrectable Parity"},
    {GpuField::sram_worn, "ecc_errors/aggregate/sram_threshold_exceeded", "", "SRAM Threshold Exceeded"},
    {GpuField::single_bit_pages, "retired_pages/multiple_single_bit_retirement/retired_count", "", "Single Bit ECC"},
    {GpuField::double_bit_pages, "retired_pages/double_bit_retirement/retired_count", "", "Double Bit ECC"},
    {GpuField::page_pending, "retired_pages/pending_retirement", "Retired Pages", "Pending"},
    {GpuField::page_pending, "retired_pages/pending_blacklist", "", "Pending Page Blacklist"},
    {GpuField::remapped_rows, "remapped_rows/remapped_row_unc", "Remapped Rows", "Uncorrectable Error"},
    {GpuField::row_pending, "remapped_rows/remapped_row_pending", "Remapped Rows", "Pending"},
    {GpuField::row_failed, "remapped_rows/remapped_row_failure", "", "Remapping Failure Occurred"},
    {GpuField::slowdown, "clocks_event_reasons/clocks_event_reason_hw_slowdown", "", "HW Slowdown"},
    {GpuField::thermal_slowdown, "clocks_event_reasons/clocks_event_reason_hw_thermal_slowdown", "", "HW Thermal Slowdown"},
    {GpuField::power_brake, "clocks_event_reasons/clocks_event_reason_hw_power_brake_slowdown", "", "HW Power Brake Slowdown"},
    {GpuField::slowdown, "clocks_throttle_reasons/clocks_throttle_reason_hw_slowdown", "", "HW Slowdown"},
    {GpuField::thermal_slowdown, "clocks_throttle_reasons/clocks_throttle_reason_hw_thermal_slowdown", "", "HW Thermal Slowdown"},
    {GpuField::power_brake, "clocks_throttle_reasons/clocks_throttle_reason_hw_power_brake_slowdown", "", "HW Power Brake Slowdown"},
    {GpuField::fabric_state, "fabric/state", "Fabric", "State"},
    {GpuField::fabric_status, "fabric/status", "Fabric", "Status"},
    {GpuField::fabric_summary, "fabric/health/summary", "Fabric", "Summary"},
    {GpuField::fabric_bandwidth, "fabric/health/bandwidth", "Fabric", "Bandwidth"},
    {GpuField::reset_required, "gpu_reset_status/reset_required", "", "Reset Required"},
    {GpuField::drain_recommended, "gpu_reset_status/drain_and_reset_recommended", "", "Drain and Reset Recommended"},
    {GpuField::recovery_action, "gpu_recovery_action", "", "GPU Recovery Action"},
});
constexpr auto unknown_values = std::to_array<std::string_view>({
    "N/A", "Unknown", "Insufficient Permissions", "GPU is lost", "GPU requires reset", "ERR!", "Not Supported", "Requested functionality"});
// clang-format on

constexpr std::size_t most_instances = 64;

bool is_known(GpuField field, std::string_view value) {
    constexpr std::size_t uuid_size = 40;
    value.remove_prefix(value.starts_with('[') ? 1 : 0);
    if (value.empty() ||
        std::ranges::any_of(unknown_values, [value](std::string_view each) { return value.starts_with(each); })) {
        return false;
    }
    // Zeros stand for a serial number that a card lacks, and people blank out both with them or with x.
    const bool blanked = value.find_first_not_of("GPUMI-0xX*") == value.npos;
    return field == GpuField::uuid ? !blanked && value.size() >= uuid_size : field != GpuField::serial || !blanked;
}

/// One run of `nvidia-smi -q`, which is joined to the others at its end.
struct Query {
    std::map<PciAddress, QueriedGpu> gpus;
    std::optional<std::uint64_t> attached;
    Location where;

    void join(NvidiaReports& known) {
        if (attached && known.attached && attached != known.attached) {
            refuse_other_machine(where, fmt::format("nvidia-smi counts {} here, but {} before",
                                                    count_of(*attached, "GPU"), *known.attached));
        }
        known.attached = attached ? attached : known.attached;
        for (auto& [address, gpu] : gpus) {
            QueriedGpu& earlier = known.queried.try_emplace(address, QueriedGpu{.where = gpu.where}).first->second;
            for (const auto& [field, value] : gpu.values) {
                add_gpu_value(earlier.values, field, value, gpu.where);
            }
            if (!earlier.shows_instances) {
                earlier.instances = std::move(gpu.instances);
                earlier.shows_instances = gpu.shows_instances;
            }
            if (known.attached && known.queried.size() > *known.attached) {
                refuse_other_machine(gpu.where,
                                     fmt::format("the GPU at {} is one more than the {} that nvidia-smi counts",
                                                 address.to_string(), *known.attached));
            }
            if (known.queried.size() > limits::reported_gpus) {
                throw Error(ErrorCode::limit, gpu.where,
                            fmt::format("more than the limit of {} GPUs", limits::reported_gpus));
            }
        }
        *this = {};
    }
};

void take_driver_version(std::string_view value, NvidiaReports& known) {
    // Driver 610 appends a remark.
    if (const std::string_view version = value.substr(0, value.find(' ')); holds(version, ".")) {
        known.driver_version = version;
    }
}

std::optional<PciAddress> queried_address(std::string_view line) {
    return line.starts_with("GPU ") && holds(line, ".") ? PciAddress::parse(trim(line.substr(4))) : std::nullopt;
}

/// Goes by the headings, as a paste may have lost its indentation.
class GpuQuerySection final : public Section {
public:
    explicit GpuQuerySection(Scanner& scanner) : scanner_(scanner) {}

    void take(const Line& line) override {
        const auto [name, value] = pair_of(line.text);
        if (holds(line.text, "NVSMI LOG")) {
            finish(false);
        } else if (const auto address = queried_address(line.text)) {
            gpu_ = &query_.gpus.try_emplace(*address, QueriedGpu{.where = scanner_.at(line)}).first->second;
            scanner_.limit(line, query_.gpus.size(), limits::reported_gpus, "GPUs");
            in_instance_ = past_values_ = in_aggregate_ = false;
            heading_ = "";
        } else if (name.empty()) {
            take_heading(line);
        } else if (line.open) {
            // Nothing that is read comes last in a whole report.
            return;
        } else if (name == "Attached GPUs") {
            query_.attached = parse_unsigned(value);
            query_.where = scanner_.at(line);
        } else if (gpu_ == nullptr && (name == "Driver Version" || name == "KMD Version")) {
            take_driver_version(value, scanner_.found().nvidia);
        } else if (gpu_ != nullptr && !past_values_) {
            // All that is read comes before the processes, so a later name is prose.
            past_values_ = name == "Processes";
            take_value(name, value);
        }
    }

    void finish(bool /*whole*/) override {
        query_.join(scanner_.found().nvidia);
        gpu_ = nullptr;
    }

private:
    void take_heading(const Line& line) {
        past_values_ |= line.text == "Processes";
        in_aggregate_ |= line.text == "Aggregate";
        if (line.text == "MIG Device" && gpu_ != nullptr) {
            gpu_->instances.emplace_back();
            scanner_.limit(line, gpu_->instances.size(), most_instances, "MIG instances");
            in_instance_ = true;
        }
        // Other lines may be prose, or a complaint in the middle of the output.
        for (const GpuFieldSpec& spec : gpu_fields) {
            heading_ = !spec.heading.empty() && line.text.ends_with(spec.heading) ? spec.heading : heading_;
        }
    }

    void take_value(std::string_view name, std::string_view value) {
        if (name == "Accounting Mode") {
            in_instance_ = false;
            gpu_->shows_instances = true;
        }
        for (const GpuFieldSpec& spec : gpu_fields) {
            if (spec.name == name && (spec.heading.empty() || spec.heading == heading_) &&
                !(in_aggregate_ && holds(spec.xml_path, "/volatile/"))) {
                add_gpu_value(in_instance_ ? gpu_->instances.back() : gpu_->values, spec.field, value, gpu_->where);
            }
        }
        // The last value that is read under any heading.
        heading_ = name == "Current" || name == "Total" ? "" : heading_;
    }

    Scanner& scanner_;
    Query query_;
    QueriedGpu* gpu_ = nullptr;
    std::string_view heading_;
    bool in_instance_ = false;
    /// The errors of its whole life have the names of those before.
    bool in_aggregate_ = false;
    bool past_values_ = false;
};

GpuValues values_below(pugi::xml_node element, const Location& where) {
    GpuValues values;
    for (const GpuFieldSpec& spec : gpu_fields) {
        add_gpu_value(values, spec.field, trim(element.first_element_by_path(spec.xml_path).child_value()), where);
    }
    return values;
}

class GpuXmlSection final : public Section {
public:
    explicit GpuXmlSection(Scanner& scanner) : scanner_(scanner) {}

    void take(const Line& line) override {
        constexpr std::size_t most_tags = 8 * limits::objects;
        std::string_view text = line.text;
        if (starts_gpu_xml(text)) {
            finish(false);
            text.remove_prefix(text.find("<nvidia_smi_log"));
        } else if (lines_.empty() || !text.starts_with('<')) {
            return;
        }
        // A value without its closing tag may have lost its end.
        text = line.open ? text.substr(0, text.rfind('>') + 1) : text;
        scanner_.limit(line, tags_ += std::ranges::count(text, '<') + std::ranges::count(text, '='), most_tags,
                       "tags and attributes");
        lines_.emplace_back(xml_.size(), line.number);
        xml_.append(text).push_back('\n');
        if (holds(text, "</nvidia_smi_log>")) {
            ended_ = true;
            finish(true);
        }
    }

    void finish(bool /*whole*/) override {
        if (lines_.empty()) {
            return;
        }
        // What pugixml has read before an error stays in the document.
        pugi::xml_document document;
        const pugi::xml_parse_result result =
            document.load_buffer(xml_.data(), xml_.size(), pugi::parse_default, pugi::encoding_utf8);
        if (!result && ended_) {
            scanner_.warn(at(result.offset),
                          fmt::format("malformed XML: {}; the rest of it is not read", to_lower(result.description())));
        }
        read_log(document.document_element());
        xml_.clear();
        lines_.clear();
        tags_ = 0;
        ended_ = false;
    }

private:
    [[nodiscard]] Location at(std::ptrdiff_t offset) const {
        const auto after =
            std::ranges::upper_bound(lines_, static_cast<std::size_t>(std::max<std::ptrdiff_t>(offset, 0)), {},
                                     &std::pair<std::size_t, std::uint32_t>::first);
        return scanner_.at({.number = std::prev(after)->second});
    }

    void read_log(pugi::xml_node log) const {
        NvidiaReports& known = scanner_.found().nvidia;
        Query query{.attached = parse_unsigned(trim(log.child_value("attached_gpus"))), .where = at(0)};
        take_driver_version(trim(log.child_value("driver_version")), known);
        take_driver_version(trim(log.child_value("kmd_version")), known);
        for (const pugi::xml_node element : log.children("gpu")) {
            const Location where = at(element.offset_debug());
            const auto address = PciAddress::parse(element.attribute("id").value());
            if (!address) {
                if (ended_) {
                    scanner_.warn(where, "expected a PCI address as the GPU's id, found " +
                                             in_quotes(element.attribute("id").value()));
                }
                continue;
            }
            QueriedGpu gpu{.where = where, .values = values_below(element, where)};
            const pugi::xml_node instances = element.child("mig_devices");
            for (const pugi::xml_node instance : instances.children("mig_device")) {
                gpu.instances.push_back(values_below(instance, where));
                scanner_.limit({.number = where.line}, gpu.instances.size(), most_instances, "MIG instances");
            }
            gpu.shows_instances = ended_ || !instances.next_sibling().empty();
            query.gpus.emplace(*address, std::move(gpu));
            scanner_.limit({.number = where.line}, query.gpus.size(), limits::reported_gpus, "GPUs");
        }
        if (query.gpus.empty()) {
            scanner_.note_too_little({.number = query.where.line}, "a log of nvidia-smi's that lists no GPU",
                                     "nvidia-smi -q");
        }
        query.join(known);
    }

    Scanner& scanner_;
    std::string xml_;
    /// Where each line starts in `xml_`, and its number in the paste.
    std::vector<std::pair<std::size_t, std::uint32_t>> lines_;
    std::size_t tags_ = 0;
    bool ended_ = false;
};

void append_harmless(std::string& xml, pugi::xml_node element) {
    pugi::xml_document copy;
    for (const GpuFieldSpec& spec : gpu_fields) {
        const pugi::xml_node original = element.first_element_by_path(spec.xml_path);
        pugi::xml_node place = copy;
        for (const std::string_view part :
             original && !spec.identifying ? split(spec.xml_path, '/') : std::vector<std::string_view>()) {
            const std::string name(part);
            place = place.child(name.c_str()) ? place.child(name.c_str()) : place.append_child(name.c_str());
        }
        if (place != copy) {
            place.text() = original.child_value();
        }
    }
    struct Appender final : pugi::xml_writer {
        explicit Appender(std::string& out) : text(out) {}
        void write(const void* bytes, std::size_t size) override { text.append(static_cast<const char*>(bytes), size); }
        std::string& text;
    } appender(xml);
    copy.print(appender);
}

}  // namespace

void add_gpu_value(GpuValues& values, GpuField field, std::string_view value, const Location& where) {
    if (!is_known(field, value)) {
        if (holds(value, "GPU requires reset") || holds(value, "GPU is lost")) {
            values.emplace(holds(value, "lost") ? GpuField::lost : GpuField::needs_reset, "Yes");
        } else if (field == GpuField::performance_state && holds(value, "Unknown Error")) {
            // A healthy GPU may say so of its fan, but every GPU that answers has a state.
            values.emplace(GpuField::lost, "Yes");
        }
        return;
    }
    const std::string& earlier = values.emplace(field, value).first->second;
    if (earlier != value && (field == GpuField::uuid || field == GpuField::model || field == GpuField::serial)) {
        refuse_other_machine(where, fmt::format("this GPU is {} here, but {} in an earlier report", in_quotes(value),
                                                in_quotes(earlier)));
    }
}

std::string anonymous_gpu_xml(std::string_view xml) {
    pugi::xml_document document;
    document.load_buffer(xml.data(), xml.size());
    const pugi::xml_node log = document.child("nvidia_smi_log");
    std::string kept = "<nvidia_smi_log>\n";
    for (const char* const name : {"driver_version", "kmd_version", "attached_gpus"}) {
        kept += fmt::format("<{0}>{1}</{0}>\n", name, xml_escaped(log.child_value(name)));
    }
    for (const pugi::xml_node gpu : log.children("gpu")) {
        kept += fmt::format("<gpu id=\"{}\">\n<mig_devices>\n", xml_escaped(gpu.attribute("id").value()));
        for (const pugi::xml_node instance : gpu.child("mig_devices").children("mig_device")) {
            append_harmless(kept += "<mig_device>\n", instance);
            kept += "</mig_device>\n";
        }
        append_harmless(kept += "</mig_devices>\n", gpu);
        kept += "</gpu>\n";
    }
    kept += "</nvidia_smi_log>\n";
    for (Paste paste(xml); const std::optional<Line> line = paste.next();) {
        if (line->text.starts_with("Unable to determine the device handle")) {
            kept.append(line->text).push_back('\n');
        }
    }
    return kept;
}

bool starts_gpu_query(std::string_view line) {
    return (line.starts_with("==") && holds(line, "NVSMI LOG")) || line.starts_with("Attached GPUs") ||
           queried_address(line);
}

bool starts_gpu_xml(std::string_view line) { return line.starts_with('<') && holds(line, "<nvidia_smi_log"); }

std::unique_ptr<Section> read_gpu_query(Scanner& scanner) { return std::make_unique<GpuQuerySection>(scanner); }
std::unique_ptr<Section> read_gpu_xml(Scanner& scanner) { return std::make_unique<GpuXmlSection>(scanner); }

}  // namespace topofile::reports
