// `nvidia-smi nvlink -s`, `nvlink -R` and `-L`, which all start a GPU with `GPU 0: Model (UUID: ...)`.
#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <utility>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "capture/reports/scanner.hpp"

namespace topofile::reports {
namespace {

constexpr std::size_t most_links_of_gpu = 256;

class GpuListSection final : public Section {
public:
    explicit GpuListSection(Scanner& scanner) : scanner_(scanner) {}

    void take(const Line& line) override {
        const auto [name, value] = pair_of(line.text);
        if (starts_gpu_list(line.text)) {
            start(*number_within(name, "GPU "), value, line);
        } else if (gpus_.empty()) {
            return;
        } else if (const auto link = number_within(name, "Link ")) {
            scanner_.limit(line, *link, most_links_of_gpu, "NVLinks");
            take_link(*link, value, line);
        } else if (holds(to_lower(line.text), "all links are inactive")) {
            current().all_inactive = true;
        } else if (const auto instance = parse_unsigned(word_after(name, " Device "));
                   instance && name.starts_with("MIG ")) {
            scanner_.limit(line, *instance, most_links_of_gpu, "MIG instances");
            GpuValues& values = current().instances[*instance];
            add_gpu_value(values, GpuField::model, "MIG " + std::string(word_after(name, "MIG ")), scanner_.at(line));
            add_gpu_value(values, GpuField::uuid, word_after(value, "UUID:"), scanner_.at(line));
        }
    }

    void finish(bool whole) override {
        if (!whole && !gpus_.empty()) {
            forget_if_short(&NumberedGpu::rates);
            forget_if_short(&NumberedGpu::peers);
        }
        for (auto& [number, gpu] : std::exchange(gpus_, {})) {
            NumberedGpu& known =
                scanner_.found().nvidia.numbered.try_emplace(number, NumberedGpu{.where = gpu.where}).first->second;
            for (const auto& [field, value] : gpu.values) {
                add_gpu_value(known.values, field, value, gpu.where);
            }
            known.instances.merge(gpu.instances);
            known.rates.merge(gpu.rates);
            // The merge leaves those that were known.
            for (const auto& [link, rate] : gpu.rates) {
                if (known.rates[link] != rate) {
                    known.rates[link] = std::min(known.rates[link], rate);
                    scanner_.warn_repeated(gpu.where, fmt::format("link {} of GPU {}", link, number));
                }
            }
            known.peers.merge(gpu.peers);
            known.all_inactive |= gpu.all_inactive;
        }
    }

private:
    [[nodiscard]] NumberedGpu& current() { return gpus_.rbegin()->second; }

    void start(std::uint64_t number, std::string_view text, const Line& line) {
        scanner_.limit(line, number, limits::reported_gpus - 1, "as a GPU's number");
        if (!gpus_.empty() && number <= gpus_.rbegin()->first) {
            finish(false);
        }
        NumberedGpu& gpu = gpus_[number];
        gpu.where = scanner_.at(line);
        add_gpu_value(gpu.values, GpuField::model, trim(text.substr(0, text.find("(UUID:"))), gpu.where);
        add_gpu_value(gpu.values, GpuField::uuid, word_after(text, "(UUID:"), gpu.where);
    }

    /// The other subcommands of `nvlink` have lines for each link too.
    void take_link(std::uint64_t link, std::string_view value, const Line& line) {
        if (value == "<inactive>") {
            current().rates.emplace(link, 0);
        } else if (value.ends_with("GB/s")) {
            if (const auto rate = parse_real(trim(value.substr(0, value.size() - 4))); rate >= 0 && rate < 1e6) {
                current().rates.emplace(link, std::llround(*rate * 1e3) * 1'000'000);
            } else {
                scanner_.warn_garbled(line, "a rate in GB/s");
            }
        } else if (const std::string_view peer = word_after(value, "Remote Device "); peer.ends_with(':')) {
            current().peers.emplace(link, PciAddress::parse(peer.substr(0, peer.size() - 1)));
        }
    }

    /// The last GPU was cut off if its list ends before that of the one before it.
    template <class Links>
    void forget_if_short(Links NumberedGpu::*links) {
        Links& last = current().*links;
        const auto goes_further = [&](const auto& entry) {
            const Links& other = entry.second.*links;
            return !other.empty() && other.rbegin()->first > last.rbegin()->first;
        };
        if (!last.empty() && std::ranges::any_of(gpus_, goes_further)) {
            last.clear();
        }
    }

    Scanner& scanner_;
    std::map<std::uint64_t, NumberedGpu> gpus_;
};

}  // namespace

bool starts_gpu_list(std::string_view line) {
    return line.starts_with("GPU ") && number_within(pair_of(line).name, "GPU ") && holds(line, "(UUID:");
}

std::unique_ptr<Section> read_gpu_list(Scanner& scanner) { return std::make_unique<GpuListSection>(scanner); }

}  // namespace topofile::reports
