#include <algorithm>

#include "capture/reports/nvidia.hpp"
#include "model/devices.hpp"
#include "model/sources.hpp"

namespace topofile::reports {
namespace {

/// No GPU has more, so a row of the matrix that adds up to more counts the same links, to a switch, many times.
constexpr std::uint64_t most_nvlinks = 18;

class LinkMaker {
public:
    LinkMaker(const NvidiaReports& nvidia, const GpusByNumber& gpus, GpuSite& site)
        : nvidia_(nvidia), gpus_(gpus), site_(site) {}

    void add_all() {
        for (const auto& [number, numbered] : nvidia_.numbered) {
            if (gpus_[number]) {
                count_links(*gpus_[number], numbered);
            }
        }
        if (site_.has_nvlinks()) {
            return;
        }
        if (names_all_peers()) {
            add_by_peers();
        } else if (nvidia_.matrix) {
            add_by_matrix(*nvidia_.matrix);
        }
    }

private:
    void count_links(ObjectBuilder gpu, const NumberedGpu& numbered) {
        std::uint64_t active = 0;
        std::optional<std::uint64_t> slowest;
        for (const auto& [link, rate] : numbered.rates) {
            active += rate > 0 ? 1 : 0;
            slowest = rate > 0 ? std::min(rate, slowest.value_or(rate)) : slowest;
        }
        if (!numbered.rates.empty() || numbered.all_inactive) {
            gpu.set(attr::nvlinks, active);
            gpu.set(attr::nvlink_rate, slowest);
            gpu.set(attr::inactive_nvlinks,
                    numbered.rates.empty() ? std::nullopt : std::optional(numbered.rates.size() - active));
            if (active == 0) {
                settle(gpu);
            }
        }
    }

    /// Its links are all in the topology.
    void settle(ObjectBuilder gpu) { site_.set_unread(gpu, "nvlink", std::nullopt); }

    /// `nvlink -R` says more than the matrix, unless it names functions that only the matrix can tell the sort of.
    [[nodiscard]] bool names_all_peers() const {
        bool any = false;
        bool all = true;
        for (const auto& [number, numbered] : nvidia_.numbered) {
            any = any || !numbered.peers.empty();
            all = all && (!numbered.peers.empty() || numbered.rates.empty() ||
                          (gpus_[number] && *gpus_[number]->find(attr::nvlinks) == 0));
            for (const auto& [link, peer] : numbered.peers) {
                all = all && (!peer || site_.function(*peer));
            }
        }
        return any && (all || !nvidia_.matrix);
    }

    void add_by_peers() {
        std::map<std::size_t, std::map<PciAddress, std::uint64_t>> bundles;
        std::map<PciAddress, std::size_t> users;
        for (const auto& [number, numbered] : nvidia_.numbered) {
            for (const auto& [link, peer] : numbered.peers) {
                const PciAddress address = peer.value_or(hidden_nvswitch);
                if (gpus_[number] && value_at(numbered.rates, link) != 0U && bundles[number][address]++ == 0) {
                    ++users[address];
                }
            }
        }
        const bool has_addresses = std::ranges::none_of(
            gpus_, [](auto gpu) { return gpu && gpu->find(attr::address)->domain == domain_of_unplaced_gpus; });
        for (const auto& [number, bundle] : bundles) {
            // No GPU is its own peer, so a function that all of them reach is a switch.
            const auto is_switch = [&](PciAddress peer) {
                return peer == hidden_nvswitch || (users[peer] == gpus_.size() && gpus_.size() > 1);
            };
            if (!std::ranges::all_of(bundle, [&](const auto& entry) {
                    return is_switch(entry.first) || (has_addresses && site_.function(entry.first));
                })) {
                continue;
            }
            for (const auto& [peer, count] : bundle) {
                const ObjectBuilder end = site_.function(peer) ? *site_.function(peer) : add_switch(peer);
                add_link(*gpus_[number], end, count);
                if (end.find(attr::pci_class) == nullptr || *end.find(attr::pci_class) >> 8 != 0x03) {
                    add_link(end, *gpus_[number], count);
                }
            }
            settle(*gpus_[number]);
        }
    }

    void add_by_matrix(const GpuMatrix& matrix) {
        std::vector<std::uint64_t> widest(matrix.gpus);
        std::vector<bool> whole(matrix.gpus, matrix.gpus > 1);
        bool switched = false;
        for (std::size_t one = 0; one < matrix.gpus; ++one) {
            std::uint64_t sum = 0;
            for (std::size_t other = 0; other < matrix.gpus; ++other) {
                const auto count = other == one ? 0 : matrix.cell(one, other).nvlinks;
                sum += count.value_or(0);
                widest[one] = std::max<std::uint64_t>(widest[one], count.value_or(0));
                whole[one] = whole[one] && count;
            }
            const std::uint64_t* const active = gpus_[one] ? gpus_[one]->find(attr::nvlinks) : nullptr;
            switched =
                switched ||
                sum > (active != nullptr && *active >= widest[one] ? *active : std::max(most_nvlinks, widest[one]));
        }
        switched = switched && joins_all_linked(matrix, widest);
        for (std::size_t one = 0; one < matrix.gpus; ++one) {
            if (gpus_[one] && switched && widest[one] > 0) {
                const ObjectBuilder fabric =
                    site_.function(hidden_nvswitch) ? *site_.function(hidden_nvswitch) : add_switch(hidden_nvswitch);
                add_link(*gpus_[one], fabric, widest[one]);
                add_link(fabric, *gpus_[one], widest[one]);
            }
            for (std::size_t other = 0; other < matrix.gpus && !switched; ++other) {
                if (const auto count = matrix.cell(one, other).nvlinks; count > 0 && gpus_[one] && gpus_[other]) {
                    add_link(*gpus_[one], *gpus_[other], *count);
                }
            }
            if (gpus_[one] && whole[one]) {
                settle(*gpus_[one]);
            }
        }
    }

    /// One switch stands for a fabric only if no two GPUs with links lack a path.
    static bool joins_all_linked(const GpuMatrix& matrix, const std::vector<std::uint64_t>& widest) {
        for (std::size_t one = 0; one < matrix.gpus; ++one) {
            for (std::size_t other = 0; other < one; ++other) {
                if (widest[one] > 0 && widest[other] > 0 && matrix.cell(one, other).nvlinks == 0) {
                    return false;
                }
            }
        }
        return true;
    }

    ObjectBuilder add_switch(PciAddress address) {
        const ObjectBuilder function = site_.add_function(address);
        function.set(attr::origin, "link_end");
        function.set(attr::pci_class, 0x0680);
        function.set(attr::pci_vendor, nvidia_vendor);
        function.set(attr::subtype, "NVSwitch");
        return function;
    }

    void add_link(ObjectBuilder from, ObjectBuilder to, std::uint64_t count) const {
        const ObjectBuilder link = site_.machine().add(Kind::link);
        link.set(attr::link_type, "nvlink");
        link.refer(attr::from, from);
        link.refer(attr::to, to);
        link.set(attr::link_count, count);
        for (const ObjectBuilder end : {to, from}) {
            if (const std::uint64_t* const rate = end.find(attr::nvlink_rate)) {
                link.set(attr::bandwidth, *rate * count);
            }
        }
    }

    const NvidiaReports& nvidia_;
    const GpusByNumber& gpus_;
    GpuSite& site_;
};

}  // namespace

void add_nvlinks(const NvidiaReports& nvidia, const GpusByNumber& gpus, GpuSite& site) {
    LinkMaker(nvidia, gpus, site).add_all();
}

}  // namespace topofile::reports
