#include "locality/distance/gpu_links.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/gpu_products.hpp"
#include "model/network.hpp"
#include "model/selector.hpp"
#include "model/sources.hpp"

namespace topofile::locality {

namespace {

std::unordered_map<std::uint32_t, std::string_view> find_unseen_links(const Topology& topology) {
    const bool has_switches = std::ranges::any_of(
        topology.all(Kind::pci), [](Object function) { return role_of(function) == Role::gpu_switch; });
    std::unordered_map<std::uint32_t, std::string_view> unseen;
    for (const Object gpu : topology.gpus()) {
        // amdkfd lists every link that works.
        const bool listed = sees(gpu, Sight::own_gaps) && !children_of_kind(gpu, Kind::compute).empty();
        if (const std::string_view links = built_in_links(gpu, has_switches); !links.empty() && !listed) {
            unseen.emplace(gpu.index(), links);
        }
    }
    for (const Object link : unseen.empty() ? std::span<const Object>() : topology.all(Kind::link)) {
        for (const auto end : {follow(link, attr::from), follow(link, attr::to)}) {
            if (end && link.get(attr::link_type) != "c2c") {
                unseen.erase(function_of(*end).index());
            }
        }
    }
    return unseen;
}

}  // namespace

GpuLinks::GpuLinks(const Topology& topology) : unseen_(find_unseen_links(topology)) {
    std::vector<std::pair<Hop, std::uint64_t>> stated;
    const auto add = [&](const Hop& hop, std::uint64_t count) {
        if (counts_.try_emplace({hop.from.index(), hop.to.index()}, count).second) {
            hops_[hop.from.index()].push_back(hop);
        }
    };
    for (const Object link : topology.all(Kind::link)) {
        const auto from = follow(link, attr::from);
        const auto to = follow(link, attr::to);
        const auto count = link.get(attr::link_count);
        if (!from || !to || count == 0U || link.get(attr::bandwidth) == 0U) {
            continue;
        }
        if (link.get(attr::link_type) == "pcie") {
            switch_peers_[from->index()].push_back(*to);
            switch_peers_[to->index()].push_back(*from);
            continue;
        }
        const Hop hop{.from = function_of(*from),
                      .to = function_of(*to),
                      .link = product_name(link) + (count ? fmt::format(" x{}", *count) : ""),
                      .bytes_per_s = bundle_bytes_per_s(link)};
        if (link.get(attr::link_type) == "xgmi") {
            relays_.insert({hop.from.index(), hop.to.index()});
        }
        add(hop, stated.emplace_back(hop, bundle_size(link)).second);
    }
    // A file may give only one direction.
    for (auto& [hop, count] : stated) {
        std::swap(hop.from, hop.to);
        add(hop, count);
    }
    for (const Object matrix : topology.all(Kind::matrix)) {
        if (matrix.get(attr::name) == "XeLinkBandwidth") {
            read_stacks(matrix);
        }
    }
}

/// A `link` gives only the widest between two cards. hwloc's matrix, in MB/s, has those of each stack.
void GpuLinks::read_stacks(Object matrix) {
    const std::vector<Object> rows = children_of_kind(matrix, Kind::row);
    const auto stacks = mapped(rows, [](Object row) {
        const auto object = follow(row, attr::from);
        return object && is_stack(*object) ? object : std::nullopt;
    });
    std::map<std::pair<std::uint32_t, std::uint32_t>, double> between_cards;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const std::vector<std::uint64_t>& cells = *rows[row].get(attr::distances);
        for (std::size_t column = 0; stacks[row] && column < std::min(cells.size(), rows.size()); ++column) {
            const auto to = stacks[column];
            if (to && cells[column] > 0 && function_of(*to) != function_of(*stacks[row])) {
                const double bytes_per_s = static_cast<double>(cells[column]) * 1e6;
                stack_hops_[stacks[row]->index()].push_back(
                    {.from = *stacks[row], .to = *to, .link = "Xe Link", .bytes_per_s = bytes_per_s});
                between_cards[{function_of(*stacks[row]).index(), function_of(*to).index()}] += bytes_per_s;
            }
        }
    }
    for (auto& [from, hops] : hops_) {
        for (Hop& hop : hops) {
            if (const auto found = between_cards.find({from, hop.to.index()}); found != between_cards.end()) {
                hop.bytes_per_s = found->second;
            }
        }
    }
}

std::span<const Object> GpuLinks::peers_of_switch(Object object) const {
    const auto found = switch_peers_.find(object.index());
    return found == switch_peers_.end() ? std::span<const Object>{} : found->second;
}

std::uint64_t GpuLinks::count_to_switches(Object gpu) const {
    std::uint64_t count = 0;
    for (const Hop& hop : leaving(gpu)) {
        count += role_of(hop.to) == Role::gpu_switch ? counts_.at({gpu.index(), hop.to.index()}) : 0;
    }
    return count;
}

std::uint64_t GpuLinks::count_between(Object from, Object to) const {
    const auto direct = counts_.find({from.index(), to.index()});
    return direct != counts_.end() ? direct->second : std::min(count_to_switches(from), count_to_switches(to));
}

std::vector<std::string> GpuLinks::unseen_among(std::span<const Object> objects) const {
    std::map<std::string_view, std::map<std::uint32_t, Object>> by_sort;
    for (const Object object : objects) {
        if (const auto found = unseen_.find(function_of(object).index()); found != unseen_.end()) {
            by_sort[found->second].emplace(found->first, function_of(object));
        }
    }
    std::vector<std::string> clauses;
    for (const auto& [sort, gpus] : by_sort) {
        if (gpus.size() > 1) {
            const std::string who = gpus.size() > 2 ? count_of(gpus.size(), "GPU")
                                                    : fmt::format("{} and {}", short_name(gpus.begin()->second),
                                                                  short_name(gpus.rbegin()->second));
            clauses.push_back(fmt::format("{} have {} that the input does not show", who, sort));
        }
    }
    return clauses;
}

/// The link that needs the fewest steps between the stacks of a card, and those steps.
std::vector<Hop> GpuLinks::between_stacks(Object from, Object to) const {
    std::vector<Hop> best;
    for (const Object stack : partitions_of(function_of(from))) {
        const auto found = stack_hops_.find(stack.index());
        for (const Hop& link : found == stack_hops_.end() ? std::span<const Hop>{} : found->second) {
            std::vector<Hop> hops{link};
            if (is_stack(from) && link.from != from) {
                hops.insert(hops.begin(), {.from = from, .to = link.from, .link = "inside the card"});
            }
            if (is_stack(to) && link.to != to) {
                hops.push_back({.from = link.to, .to = to, .link = "inside the card"});
            }
            if (function_of(link.to) == function_of(to) && (best.empty() || hops.size() < best.size())) {
                best = std::move(hops);
            }
        }
    }
    return best;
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
    if (!stack_hops_.empty() && (is_stack(from) || is_stack(to))) {
        if (std::vector<Hop> hops = between_stacks(from, to); !hops.empty()) {
            return hops;
        }
    }
    from = function_of(from);
    to = function_of(to);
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
