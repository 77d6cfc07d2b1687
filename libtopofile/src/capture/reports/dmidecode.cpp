#include <array>
#include <fmt/format.h>
#include <utility>

#include "base/limits.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "capture/reports/scanner.hpp"

namespace topofile::reports {
namespace {

struct DmiSort {
    std::uint64_t type = 0;
    /// All that `dmidecode -q` gives to tell it by.
    std::string_view title;
    /// The values that are kept, each between bars.
    std::string_view names;
};

// clang-format off
constexpr auto dmi_sorts = std::to_array<DmiSort>({
    {0, "BIOS Information", "|Vendor|Version|Release Date|"},
    {1, "System Information", "|Manufacturer|Product Name|Serial Number|UUID|"},
    {2, "Base Board Information", "|Manufacturer|Product Name|Serial Number|"},
    {3, "Chassis Information", "|Serial Number|Asset Tag|"},
    {4, "Processor Information", "|Socket Designation|Signature|Version|Status|Core Count|"},
    {9, "System Slot Information", "|Designation|Current Usage|Bus Address|"},
    {17, "Memory Device", "|Size|Form Factor|Locator|Bank Locator|Type|Speed|Manufacturer|Serial Number|Asset Tag|"
                          "Part Number|Rank|Configured Memory Speed|Configured Clock Speed|"},
    {41, "Onboard Device", "|Status|Bus Address|"},
});
/// What dmidecode prints in place of a string, and what people put in place of a secret.
constexpr auto no_values = std::to_array<std::string_view>({"", "Not Specified", "Not Present", "Not Settable", "<BAD INDEX>", "--"});
// clang-format on

constexpr std::uint64_t end_of_table = 127;
/// Above every real handle.
constexpr std::uint64_t first_unnumbered = 1 << 16;

bool is_handle(std::string_view line) { return line.starts_with("Handle 0x") && holds(line, "DMI type"); }

class DmidecodeSection final : public Section {
public:
    explicit DmidecodeSection(Scanner& scanner) : scanner_(scanner) {}

    void take(const Line& line) override {
        if (line.text.starts_with("# dmidecode")) {
            finish(false);
        } else if (is_handle(line.text)) {
            const auto type = line.open ? std::nullopt : parse_unsigned(word_after(line.text, "DMI type"));
            start(row_with(dmi_sorts, &DmiSort::type, type), parse_hex(word_after(line.text, "Handle")), line);
            scanner_.found().dmi.ended |= type == end_of_table;
            expects_title_ = true;
        } else if (const DmiSort* const sort = row_with(dmi_sorts, &DmiSort::title, line.text)) {
            if (!std::exchange(expects_title_, false)) {
                start(sort, std::nullopt, line);
            }
        } else if (const auto [name, value] = pair_of(line.text); sort_ != nullptr && !name.empty()) {
            expects_title_ = false;
            // No structure that is read ends with a value that is kept, but for those of old firmware.
            if (holds(sort_->names, fmt::format("|{}|", name)) && !line.open) {
                record_.values.emplace(name, value);
            }
        }
    }

    void finish(bool /*whole*/) override {
        store();
        unnumbered_ = first_unnumbered;
    }

private:
    void start(const DmiSort* sort, std::optional<std::uint64_t> handle, const Line& line) {
        store();
        scanner_.limit(line, scanner_.found().dmi.records.size(), limits::reported_functions, "SMBIOS structures");
        sort_ = sort;
        handle_ = handle ? *handle : unnumbered_++;
        record_ = {.where = scanner_.at(line), .type = sort != nullptr ? sort->type : 0};
    }

    void store() {
        sort_ = nullptr;
        std::erase_if(record_.values,
                      [](const auto& entry) { return std::ranges::count(no_values, entry.second) > 0; });
        if (record_.values.empty()) {
            return;
        }
        DmiRecord& known = scanner_.found().dmi.records.try_emplace(handle_, record_).first->second;
        for (const auto& [name, value] : std::exchange(record_.values, {})) {
            const std::string& earlier = known.values.emplace(name, value).first->second;
            if (earlier != value || known.type != record_.type) {
                refuse_other_machine(record_.where, fmt::format("dmidecode gives the {} as {} here, but as {} at {}:{}",
                                                                name, in_quotes(value), in_quotes(earlier),
                                                                known.where.file, known.where.line));
            }
        }
    }

    Scanner& scanner_;
    const DmiSort* sort_ = nullptr;
    DmiRecord record_;
    std::uint64_t handle_ = 0;
    std::uint64_t unnumbered_ = first_unnumbered;
    bool expects_title_ = false;
};

}  // namespace

bool starts_dmidecode(std::string_view line) {
    return (line.starts_with("# dmidecode ") && parse_unsigned(line.substr(12, 1))) || is_handle(line) ||
           row_with(dmi_sorts, &DmiSort::title, line) != nullptr;
}

std::unique_ptr<Section> read_dmidecode(Scanner& scanner) { return std::make_unique<DmidecodeSection>(scanner); }

}  // namespace topofile::reports
