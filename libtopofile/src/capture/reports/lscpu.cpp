// The CPUs and NUMA nodes of lscpu's summary and tables, of numactl and of /proc/cpuinfo.
#include <array>
#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "capture/reports/scanner.hpp"

namespace topofile::reports {
namespace {

struct CpuName {
    std::string_view in_lscpu;
    std::string_view in_cpuinfo;
    CpuField field{};
};

constexpr auto cpu_names = std::to_array<CpuName>({
    {"Architecture", "", CpuField::architecture},
    {"Vendor ID", "vendor_id", CpuField::vendor},
    {"Model name", "model name", CpuField::model},
    {"CPU family", "cpu family", CpuField::family},
    {"Model", "model", CpuField::model_number},
    {"Stepping", "stepping", CpuField::stepping},
    {"", "microcode", CpuField::microcode},
    {"Socket(s)", "", CpuField::sockets},
    {"CPU socket(s)", "", CpuField::sockets},
});

std::optional<std::uint32_t> cpu_or_node(std::optional<std::uint64_t> number) {
    return number && *number <= CpuSet::highest ? std::optional(static_cast<std::uint32_t>(*number)) : std::nullopt;
}

template <class T>
void join_value(std::optional<T>& known, const std::optional<T>& added, const Location& where, std::string_view what) {
    if (known && added && known != added) {
        refuse_other_machine(where, fmt::format("an earlier report differs in {}", what));
    }
    known = known ? known : added;
}

void join_processors(Processors&& added, Processors& known) {
    for (const auto& [field, value] : added.values) {
        if (const std::string& earlier = known.values.emplace(field, value).first->second; earlier != value) {
            refuse_other_machine(added.where, fmt::format("the CPU has {} here, but {} in an earlier report",
                                                          in_quotes(value), in_quotes(earlier)));
        }
    }
    join_value(known.online, added.online, added.where, "the online CPUs");
    join_value(known.node_count, added.node_count, added.where, "the number of NUMA nodes");
    for (auto& [id, node] : added.nodes) {
        ListedNode& earlier = known.nodes[id];
        join_value(earlier.cpus, node.cpus, added.where, fmt::format("the CPUs of NUMA node {}", id));
        earlier.memory = earlier.memory ? earlier.memory : node.memory;
        if (earlier.distances.empty()) {
            earlier.distances = std::move(node.distances);
        }
    }
    if (!added.offline.empty()) {
        known.offline = std::move(added.offline);
    }
    if (added.cpus.size() > known.cpus.size()) {
        known.cpus = std::move(added.cpus);
    }
    known.where = std::move(added.where);
}

/// Collects one output, and joins it to the others at its end.
class ProcessorSection : public Section {
public:
    explicit ProcessorSection(Scanner& scanner) : scanner_(scanner) {}

    void finish(bool /*whole*/) override {
        if (own_.online || !own_.cpus.empty() || !own_.nodes.empty()) {
            join_processors(std::move(own_), scanner_.found().processors);
        }
        own_ = {};
    }

protected:
    void start(const Line& line) {
        finish(false);
        own_.where = scanner_.at(line);
    }
    [[nodiscard]] Scanner& scanner() const { return scanner_; }
    [[nodiscard]] Processors& own() { return own_; }

private:
    Scanner& scanner_;
    Processors own_;
};

class LscpuSection final : public ProcessorSection {
public:
    using ProcessorSection::ProcessorSection;

    void take(const Line& line) override {
        if (starts_lscpu(line.text)) {
            start(line);
        }
        // `lscpu -J` has each name and value on a line of its own, or both on one.
        if (const auto name = json_member(line.text, "\"field\":")) {
            json_name_ = pair_of(*name).name;
        }
        if (const auto value = json_member(line.text, "\"data\":")) {
            take_pair({json_name_, *value}, {.text = line.text, .number = line.number});
        } else {
            take_pair(pair_of(line.text), line);
        }
    }

private:
    static std::optional<std::string_view> json_member(std::string_view line, std::string_view key) {
        const std::size_t at = line.find(key);
        const std::string_view rest = at != line.npos ? trim(line.substr(at + key.size())) : "";
        const std::size_t end = rest.find('"', 1);
        if (rest.starts_with("null")) {
            return "";
        }
        return rest.starts_with('"') && end != rest.npos ? std::optional(rest.substr(1, end - 1)) : std::nullopt;
    }

    void take_pair(Pair pair, const Line& line) {
        if (const auto node = cpu_or_node(number_within(pair.name, "NUMA node", "CPU(s)"))) {
            // A list that may have lost its end is whole if it ends with the last CPU.
            const std::optional<CpuSet> cpus = list_in(pair.value, line);
            const bool whole = !line.open || (cpus && own().online && !own().online->empty() &&
                                              (cpus->empty() ? has_last_cpu_ : cpus->last() == own().online->last()));
            own().nodes[*node].cpus = whole ? cpus : std::nullopt;
            has_last_cpu_ |= cpus && own().online && !own().online->empty() && cpus->contains(own().online->last());
        } else if (line.open || pair.name.empty()) {
            return;
        } else if (pair.name == "On-line CPU(s) list") {
            own().online = list_in(pair.value, line);
        } else if (pair.name == "Off-line CPU(s) list") {
            own().offline = list_in(pair.value, line).value_or(CpuSet());
        } else if (pair.name == "NUMA node(s)") {
            own().node_count = parse_unsigned(pair.value);
        } else if (const CpuName* const name = row_with(cpu_names, &CpuName::in_lscpu, pair.name);
                   name != nullptr && pair.value != "-") {
            const auto [known, is_new] = own().values.emplace(name->field, pair.value);
            // A processor with several kinds of core has a block for each.
            if (!is_new && name->field == CpuField::model && known->second != pair.value &&
                known->second.size() < 200) {
                known->second = fmt::format("{} + {}", std::min<std::string_view>(known->second, pair.value),
                                            std::max<std::string_view>(known->second, pair.value));
            }
        }
    }

    std::optional<CpuSet> list_in(std::string_view value, const Line& line) const {
        std::optional<CpuSet> cpus = CpuSet::parse(value);
        if (!cpus) {
            scanner().warn_garbled(line, "a list such as 0-3,8");
        }
        return cpus;
    }

    std::string json_name_;
    bool has_last_cpu_ = false;
};

/// `lscpu -e` has blanks between its columns, and `lscpu -p` commas.
std::vector<std::string_view> table_columns(std::string_view line, bool commas) {
    return commas ? split(line.substr(line.starts_with("# ") ? 2 : 0), ',') : words(line);
}

class CpuTableSection final : public ProcessorSection {
public:
    using ProcessorSection::ProcessorSection;

    void take(const Line& line) override {
        if (starts_cpu_table(line.text)) {
            start(line);
            commas_ = line.text.starts_with('#');
            headings_ = mapped(table_columns(line.text, commas_), to_lower);
            return;
        }
        const std::vector<std::string_view> cells = table_columns(line.text, commas_);
        const auto column = [&](std::string_view heading) {
            const auto index = static_cast<std::size_t>(std::ranges::find(headings_, heading) - headings_.begin());
            return index < headings_.size() && index < cells.size() ? parse_unsigned(cells[index]) : std::nullopt;
        };
        // An offline CPU has dashes.
        const auto cpu = cpu_or_node(parse_unsigned(cells.front()));
        if (cpu && column("core") && (!line.open || cells.size() == headings_.size())) {
            own().cpus.emplace(*cpu, ListedCpu{.package = column("socket"), .core = column("core")});
        }
    }

private:
    std::vector<std::string> headings_;
    bool commas_ = false;
};

class CpuinfoSection final : public ProcessorSection {
public:
    using ProcessorSection::ProcessorSection;

    void take(const Line& line) override {
        const auto [name, value] = pair_of(line.text);
        if (line.open || name.empty()) {
            return;
        }
        if (name == "processor") {
            const auto number = cpu_or_node(parse_unsigned(value));
            cpu_ = number ? &own().cpus[*number] : nullptr;
            own().where = scanner().at(line);
        } else if (cpu_ != nullptr && (name == "physical id" || name == "core id")) {
            (name == "core id" ? cpu_->core : cpu_->package) = parse_unsigned(value);
        } else if (const CpuName* const known = row_with(cpu_names, &CpuName::in_cpuinfo, name);
                   known != nullptr && own().values.contains(CpuField::vendor) != (known->field == CpuField::vendor)) {
            // Only x86, which starts with the vendor, gives these names the meaning that lscpu does.
            own().values.emplace(known->field, value);
        }
    }

    void finish(bool whole) override {
        if (whole && !own().cpus.empty()) {
            own().online.emplace();
            for (const auto& [number, cpu] : own().cpus) {
                own().online->add(number);
            }
        }
        ProcessorSection::finish(whole);
    }

private:
    ListedCpu* cpu_ = nullptr;
};

class NumactlSection final : public ProcessorSection {
public:
    using ProcessorSection::ProcessorSection;

    void take(const Line& line) override {
        const auto [name, value] = pair_of(line.text);
        if (starts_numactl(line.text)) {
            start(line);
            own().node_count = parse_unsigned(word_after(line.text, "available:"));
            in_distances_ = false;
        } else if (const auto node = cpu_or_node(number_within(name, "node", "cpus")); node && !line.open) {
            own().nodes[*node].cpus = CpuSet::parse(fmt::to_string(fmt::join(words(value), ",")));
            if (!own().nodes[*node].cpus) {
                scanner().warn_garbled(line, "CPU numbers");
            }
        } else if (const auto sized = cpu_or_node(number_within(name, "node", "size"))) {
            if (const auto mebibytes = number_within(value, "", "MB"); mebibytes && *mebibytes <= UINT64_MAX >> 20) {
                own().nodes[*sized].memory = *mebibytes << 20;
            } else {
                scanner().warn_garbled(line, "a size in MB");
            }
        } else if (name == "node distances") {
            in_distances_ = true;
        } else if (const auto from = cpu_or_node(parse_unsigned(name));
                   from && in_distances_ && own().nodes.contains(*from)) {
            take_distances(value, line, own().nodes[*from]);
        }
    }

private:
    void take_distances(std::string_view text, const Line& line, ListedNode& node) {
        constexpr std::uint64_t least_distance = 10;
        std::vector<std::uint64_t> row =
            mapped(words(text), [](std::string_view word) { return parse_unsigned(word).value_or(0); });
        if (!row.empty() && row.size() == own().node_count && std::ranges::min(row) >= least_distance) {
            node.distances = std::move(row);
        } else {
            scanner().warn_garbled(line, "a distance to each node");
        }
    }

    bool in_distances_ = false;
};

}  // namespace

bool starts_lscpu(std::string_view line) {
    return line.starts_with("Architecture:") || (holds(line, "\"Architecture:\"") && holds(line, "\"field\""));
}

bool starts_cpu_table(std::string_view line) {
    constexpr std::size_t longest_heading = 200;
    return line.size() < longest_heading &&
           ((line.starts_with("CPU ") && holds(line, " CORE")) || line.starts_with("# CPU,Core"));
}

bool starts_numactl(std::string_view line) { return line.starts_with("available:") && holds(line, " nodes ("); }

std::unique_ptr<Section> read_lscpu(Scanner& scanner) { return std::make_unique<LscpuSection>(scanner); }
std::unique_ptr<Section> read_cpu_table(Scanner& scanner) { return std::make_unique<CpuTableSection>(scanner); }
std::unique_ptr<Section> read_cpuinfo(Scanner& scanner) { return std::make_unique<CpuinfoSection>(scanner); }
std::unique_ptr<Section> read_numactl(Scanner& scanner) { return std::make_unique<NumactlSection>(scanner); }

}  // namespace topofile::reports
