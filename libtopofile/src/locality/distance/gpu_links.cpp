#include "locality/distance/gpu_links.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <set>

#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/network.hpp"
#include "model/selector.hpp"

namespace topofile::locality {

GpuLinks::GpuLinks(const Topology& topology) {
    std::vector<Hop> stated;
    std::set<std::pair<std::uint32_t, std::uint32_t>> known;
    const auto add = [&](const Hop& hop) {
        if (known.emplace(hop.from.index(), hop.to.index()).second) {
            hops_[hop.from.index()].push_back(hop);
        }
    };
    for (const Object link : topology.all(Kind::link)) {
        const auto from = follow(link, attr::from);
        const auto to = follow(link, attr::to);
        const auto count = link.get(attr::link_count);
        if (link.get(attr::link_type) == "pcie" || !from || !to || count == 0U || link.get(attr::bandwidth) == 0U) {
            continue;
        }
        stated.push_back({.from = function_of(*from),
                          .to = function_of(*to),
                          .link = product_name(link) + (count ? fmt::format(" x{}", *count) : ""),
                          .bytes_per_s = bundle_bytes_per_s(link)});
        if (link.get(attr::link_type) == "xgmi") {
            relays_.insert({stated.back().from.index(), stated.back().to.index()});
        }
        add(stated.back());
    }
    // A file may give only one direction.
    for (const Hop& hop : reversed(std::move(stated))) {
        add(hop);
    }
}

std::span<const Hop> GpuLinks::leaving(Object object) const {
    const auto found = hops_.find(object.index());
    return found == hops_.end() ? std::span<const Hop>{} : found->second;
}

std::optional<Hop> GpuLinks::to_switches(Object gpu) const {
    std::optional<Hop> bundle;
    std::size_t switches = 0;
    for (const Hop& hop : leaving(gpu)) {
        if (role_of(hop.to) != Role::gpu_switch) {
            continue;
        }
        if (++switches == 1) {
            bundle = hop;
        } else if (bundle->bytes_per_s && hop.bytes_per_s) {
            *bundle->bytes_per_s += *hop.bytes_per_s;
        }
    }
    if (switches > 1) {
        bundle->link = fmt::format("NVLink over {} switches", switches);
    }
    return bundle;
}

bool GpuLinks::reaches_cpus(Object gpu) const {
    return std::ranges::any_of(leaving(gpu), [](const Hop& hop) { return kinds::cpu_holders.contains(hop.to.kind()); });
}

std::vector<Hop> GpuLinks::between(Object from, Object to) const {
    if (kinds::cpu_holders.contains(to.kind())) {
        return to_cpus(from, to);
    }
    if (kinds::cpu_holders.contains(from.kind())) {
        return reversed(to_cpus(to, from));
    }
    const std::span<const Hop> hops = leaving(from);
    if (const auto direct = std::ranges::find(hops, to, &Hop::to); direct != hops.end()) {
        return {*direct};
    }
    std::vector<Hop> switched = through_switches(from, to);
    return switched.empty() ? through_gpus(from, to) : switched;
}

std::vector<Hop> GpuLinks::to_cpus(Object gpu, Object holder) const {
    for (Hop hop : leaving(gpu)) {
        if (kinds::cpu_holders.contains(hop.to.kind()) &&
            (hop.to == holder || near_cpus(hop.to).intersects(holder.cpus()))) {
            hop.to = holder;
            return {hop};
        }
    }
    return {};
}

/// The switches of one machine form one fabric, though no file records the links between them.
std::vector<Hop> GpuLinks::through_switches(Object from, Object to) const {
    const auto out = to_switches(from);
    auto back = to_switches(to);
    if (!out || !back) {
        return {};
    }
    back->from = back->to;
    back->to = to;
    return {*out, *back};
}

/// AMD's GPUs pass on each other's traffic; NVIDIA's do not.
std::vector<Hop> GpuLinks::through_gpus(Object from, Object to) const {
    if (!relays_.contains(from.index()) || !hops_.contains(to.index())) {
        return {};
    }
    std::unordered_map<std::uint32_t, const Hop*> reached_by{{from.index(), nullptr}};
    std::vector<Object> queue{from};
    for (std::size_t next = 0; next < queue.size() && !reached_by.contains(to.index()); ++next) {
        for (const Hop& hop : leaving(queue[next])) {
            if (relays_.contains(hop.from.index()) && hop.to.kind() == Kind::pci &&
                reached_by.emplace(hop.to.index(), &hop).second) {
                queue.push_back(hop.to);
            }
        }
    }
    std::vector<Hop> hops;
    for (const Hop* hop = reached_by[to.index()]; hop; hop = reached_by[hop->from.index()]) {
        hops.insert(hops.begin(), *hop);
    }
    return hops;
}

std::vector<Hop> reversed(std::vector<Hop> hops) {
    std::ranges::reverse(hops);
    for (Hop& hop : hops) {
        std::swap(hop.from, hop.to);
    }
    return hops;
}

}  // namespace topofile::locality
