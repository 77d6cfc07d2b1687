// `nvidia-smi topo -m`.
#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "capture/reports/scanner.hpp"

namespace topofile::reports {
namespace {

struct ReachName {
    std::string_view name;
    Reach reach{};
};

/// Old drivers wrote SOC for SYS.
constexpr auto reach_names = std::to_array<ReachName>({{"PIX", Reach::pix},
                                                       {"PXB", Reach::pxb},
                                                       {"PHB", Reach::phb},
                                                       {"NODE", Reach::node},
                                                       {"SYS", Reach::sys},
                                                       {"SOC", Reach::sys}});
constexpr auto p2p_answers = std::to_array<std::string_view>({"OK", "NS", "CNS", "GNS", "TNS", "U"});

/// nvidia-smi underlines the heading, and a paste may have lost only the escape characters.
std::string_view without_underline(std::string_view line) {
    if (const std::size_t on = line.substr(0, 8).find("[4m"); on != line.npos) {
        line.remove_prefix(on + 3);
    }
    return line.substr(0, line.ends_with("[0m") ? line.size() - 3 : line.size());
}

void join_matrix(Scanner& scanner, GpuMatrix&& added, GpuMatrix& known) {
    bool links_differ = false;
    if (!std::ranges::equal(added.devices, known.devices, {}, &GpuMatrix::Device::heading,
                            &GpuMatrix::Device::heading)) {
        refuse_other_machine(added.where, "an earlier matrix has other GPUs or NICs");
    }
    for (std::size_t index = 0; index < known.cells.size(); ++index) {
        GpuMatrix::Cell& cell = known.cells[index];
        const GpuMatrix::Cell& other = added.cells[index];
        if (cell.reach != other.reach && cell.reach != Reach::unknown && other.reach != Reach::unknown) {
            refuse_other_machine(added.where, "an earlier matrix has other distances");
        }
        links_differ |= cell.nvlinks && other.nvlinks && cell.nvlinks != other.nvlinks;
        // `topo -mp` shows the PCIe paths that NVLinks hide.
        cell = {.reach = std::max(cell.reach, other.reach), .nvlinks = std::max(cell.nvlinks, other.nvlinks)};
    }
    if (links_differ) {
        scanner.warn(added.where,
                     "an earlier matrix has other NVLinks, and the most count; `topofile diff` compares two files");
    }
}

class GpuMatrixSection final : public Section {
public:
    explicit GpuMatrixSection(Scanner& scanner) : scanner_(scanner) {}

    void take(const Line& line) override {
        if (starts_gpu_matrix(line.text)) {
            finish(false);
            start(line);
            return;
        }
        const std::string_view first = line.text.substr(0, line.text.find_first_of(" :"));
        const auto row = rows_.find(first);
        if (row == rows_.end()) {
            return;
        }
        const std::string_view rest = line.text.substr(first.size());
        if (!rest.starts_with(':')) {
            take_row(row->second, words(rest), line);
        } else if (row->second >= matrix_.gpus && words(rest).size() == 2) {
            matrix_.devices[row->second].name = trim(rest.substr(1));
        }
    }

    void finish(bool /*whole*/) override {
        std::optional<GpuMatrix>& known = scanner_.found().nvidia.matrix;
        if (has_rows_ && known) {
            join_matrix(scanner_, std::move(matrix_), *known);
        } else if (has_rows_) {
            known = std::move(matrix_);
        }
        matrix_ = {};
        rows_.clear();
        has_rows_ = false;
    }

private:
    void start(const Line& line) {
        const std::string_view heading = without_underline(line.text);
        affinities_ = 0;
        for (const std::string_view column : {"CPU Affinity", "NUMA Affinity", "GPU NUMA ID"}) {
            affinities_ += holds(heading, column) ? 1 : 0;
        }
        matrix_.where = scanner_.at(line);
        for (const std::string_view word : words(heading.substr(0, heading.find("CPU ")))) {
            const std::size_t index = matrix_.devices.size();
            matrix_.gpus += matrix_.gpus == index && number_within(word, "GPU") == index ? 1 : 0;
            scanner_.limit(line, std::max(matrix_.gpus, index + 1 - matrix_.gpus), limits::reported_gpus,
                           "GPUs or NICs");
            // Before there was a legend, the heading was the name.
            const bool is_name = index >= matrix_.gpus && !number_within(word, "NIC");
            matrix_.devices.push_back({.heading = std::string(word), .name = std::string(is_name ? word : "")});
            rows_.emplace(word, index);
        }
    }

    void take_row(std::size_t row, std::vector<std::string_view> cells, const Line& line) {
        const std::size_t count = matrix_.devices.size();
        if (std::ranges::count(cells, "X") == 0 && (!line.open || cells.empty())) {
            return;  // Prose that starts with a GPU's name
        }
        if (std::ranges::find_first_of(cells, p2p_answers) != cells.end()) {
            scanner_.note_too_little(line, "the matrix of `nvidia-smi topo -p2p`, which has no distances",
                                     "nvidia-smi topo -m");
            rows_.clear();
            return;
        }
        if (line.open && cells.size() <= count && cells.back() != "X") {
            cells.pop_back();
        } else if (cells.size() < count || cells[row] != "X") {
            scanner_.warn_garbled(line, fmt::format("{}, with X in column {}", count_of(count, "cell"), row + 1));
            return;
        }
        // The cells wait for a row, so that a heading alone costs nothing.
        matrix_.cells.resize(count * count);
        has_rows_ = true;
        for (std::size_t column = 0; column < std::min(count, cells.size()); ++column) {
            if (column != row) {
                take_cell(cells[column], matrix_.cells[matrix_.place(row, column)], line);
            }
        }
        if (affinities_ > 0 && cells.size() == count + affinities_ && (!line.open || affinities_ > 1)) {
            matrix_.devices[row].cpus = CpuSet::parse(cells[count]);
            matrix_.devices[row].node = affinities_ > 1 ? parse_unsigned(cells[count + 1]) : std::nullopt;
        }
    }

    void take_cell(std::string_view word, GpuMatrix::Cell& cell, const Line& line) const {
        GpuMatrix::Cell read;
        if (const ReachName* const name = row_with(reach_names, &ReachName::name, word)) {
            read = {.reach = name->reach,
                    .nvlinks = scanner_.asked("-mp") ? std::nullopt : std::optional<std::uint16_t>(0)};
        } else if (const auto links = number_within(word, "NV"); links > 0U && links <= 256U) {
            read.nvlinks = static_cast<std::uint16_t>(*links);
        } else {
            scanner_.warn(scanner_.at(line), "expected a class such as PIX or NV4, found " + in_quotes(word));
            return;
        }
        if (cell.reach == Reach::unknown && !cell.nvlinks) {
            cell = read;
        } else if (cell.reach != read.reach || cell.nvlinks != read.nvlinks) {
            scanner_.warn(scanner_.at(line),
                          fmt::format("{} differs from the cell for the way back, which counts", in_quotes(word)));
        }
    }

    Scanner& scanner_;
    GpuMatrix matrix_;
    std::map<std::string, std::size_t, std::less<>> rows_;
    /// How many columns follow the cells.
    std::size_t affinities_ = 0;
    bool has_rows_ = false;
};

}  // namespace

bool starts_gpu_matrix(std::string_view line) {
    const std::string_view heading = without_underline(line);
    const std::string_view second = heading.starts_with("GPU0 ") ? word_after(heading, "GPU0") : "";
    return second == "CPU" ||
           (!second.empty() && second.back() >= '0' && second.back() <= '9' && !second.starts_with("NV"));
}

std::unique_ptr<Section> read_gpu_matrix(Scanner& scanner) { return std::make_unique<GpuMatrixSection>(scanner); }

}  // namespace topofile::reports
