#include "model/gpu_fabrics.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "model/attributes.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/network.hpp"
#include "model/selector.hpp"

namespace topofile {
namespace {

bool is_gpu_switch(Object end) { return role_of(end) == Role::gpu_switch; }

GpuTie tie_of(Object link, Object one, Object other) {
    const bool idle = link.get(attr::link_count) == 0U || link.get(attr::bandwidth) == 0U;
    GpuTie tie{.one = one,
               .other = other,
               .type = product_name(link),
               .count = idle ? 0 : bundle_size(link),
               .counted = link.get(attr::link_count) || link.get(attr::stack_links) ||
                          (link.get(attr::link_type) == "nvlink" && link.get(attr::bandwidth))};
    if (const auto bytes = bundle_bytes_per_s(link); bytes && tie.count > 0) {
        tie.each_bytes_per_s = link.get(attr::stack_links) ? *bytes : *bytes / static_cast<double>(tie.count);
    }
    return tie;
}

GpuFabric fabric_from(std::vector<GpuTie> ties) {
    GpuFabric fabric{.ties = std::move(ties)};
    std::set<std::uint32_t> seen;
    for (const GpuTie& tie : fabric.ties) {
        for (const Object end : {tie.one, tie.other}) {
            if (seen.insert(end.index()).second) {
                (is_gpu_switch(end) ? fabric.switches : fabric.members).push_back(end);
            }
        }
    }
    for (std::vector<Object>* const ends : {&fabric.members, &fabric.switches}) {
        std::ranges::sort(*ends, {}, [](Object end) {
            return std::tuple(end.kind() != Kind::pci, end.get(attr::address), end.index());
        });
    }
    const auto like_first = [&](const GpuTie& tie) {
        const GpuTie& first = fabric.ties.front();
        return tie.count > 0 && tie.count == first.count && tie.each_bytes_per_s == first.each_bytes_per_s;
    };
    const std::size_t pairs = fabric.members.size() * (fabric.members.size() - 1) / 2;
    fabric.sort = !fabric.switches.empty()                                                      ? FabricSort::switched
                  : fabric.ties.size() == pairs && std::ranges::all_of(fabric.ties, like_first) ? FabricSort::all_to_all
                                                                                                : FabricSort::mesh;
    return fabric;
}

}  // namespace

std::vector<GpuTie> gpu_ties(const Topology& topology) {
    std::vector<GpuTie> ties;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> places;
    for (const Object link : topology.all(Kind::link)) {
        const auto from = follow(link, attr::from);
        const auto to = follow(link, attr::to);
        if (!from || !to || function_of(*from) == function_of(*to) || link.get(attr::link_type) == "pcie" ||
            from->kind() == Kind::machine || to->kind() == Kind::machine) {
            continue;
        }
        const auto [one, other] = std::ranges::minmax({function_of(*from), function_of(*to)}, {}, &Object::index);
        GpuTie tie = tie_of(link, one, other);
        const auto [place, is_new] = places.try_emplace({one.index(), other.index()}, ties.size());
        if (is_new) {
            ties.push_back(std::move(tie));
        } else if (tie.count > ties[place->second].count) {
            ties[place->second] = std::move(tie);
        }
    }
    return ties;
}

std::vector<GpuFabric> gpu_fabrics(std::span<const GpuTie> ties) {
    // Links of two types, or direct ones beside switches, are two fabrics. Place 0 stands for all that is switched.
    using End = std::pair<std::string_view, std::uint32_t>;
    const auto ends_of = [](const GpuTie& tie) {
        const bool switched = is_gpu_switch(tie.one) || is_gpu_switch(tie.other);
        return std::pair(End(tie.type, switched ? 0 : tie.one.index()),
                         End(tie.type, switched ? 0 : tie.other.index()));
    };
    std::map<End, End> leaders;
    const auto leader_of = [&](End end) {
        while (leaders.try_emplace(end, end).first->second != end) {
            end = leaders[end] = leaders[leaders[end]];
        }
        return end;
    };
    for (const GpuTie& tie : ties) {
        const auto [one, other] = ends_of(tie);
        const auto [first, second] = std::minmax({leader_of(one), leader_of(other)});
        leaders[second] = first;
    }
    std::map<End, std::vector<GpuTie>> joined;
    for (const GpuTie& tie : ties) {
        joined[leader_of(ends_of(tie).first)].push_back(tie);
    }
    std::vector<GpuFabric> fabrics;
    for (auto& [leader, own] : joined) {
        if (GpuFabric fabric = fabric_from(std::move(own)); !fabric.members.empty()) {
            fabrics.push_back(std::move(fabric));
        }
    }
    return fabrics;
}

}  // namespace topofile
