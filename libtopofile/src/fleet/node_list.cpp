#include "fleet/node_list.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <mutex>
#include <tuple>

#include "base/lists.hpp"

namespace topofile::fleet {
namespace {

[[noreturn]] void fail_for_lack_of_nodes(const std::vector<std::string>& paths, const std::vector<Failure>& failures) {
    if (failures.empty()) {
        throw Error(ErrorCode::io, {paths.size() == 1 ? paths.front() : ""}, "no node files found");
    }
    const std::string& first = failures.front().message;
    throw Error(ErrorCode::io, failures.size() == 1
                                   ? first
                                   : fmt::format("none of the {} files could be read: {}", failures.size(), first));
}

}  // namespace

void check_rules(const DiffOptions& rules) { std::ignore = diff(empty_topology(), empty_topology(), rules); }

NodeList::NodeList(const std::vector<std::string>& paths, const FleetOptions& options, Workers& workers,
                   const Observer& observer)
    : files_(workers) {
    const Profiler profiler(options.rules);
    std::mutex mutex;
    std::size_t done = 0;
    std::size_t found = 0;
    const auto count_one = [&] {
        if (options.progress) {
            ++done;
            options.progress(done, std::max(done, found));
        }
    };
    const auto node_for = [&](const Topology& topology) {
        const std::uint64_t fingerprint = profiler.fingerprint(topology);
        std::unique_lock lock(mutex);
        const auto [entry, is_new] = profiles_.try_emplace(fingerprint);
        Profile& profile = entry->second;
        lock.unlock();
        if (is_new) {
            profile = profiler.profile(topology);
        }
        return Node{.host = std::string(topology.machine().get(attr::host_name).value_or("")),
                    .profile = &profile,
                    .memory = memory_of(topology)};
    };

    for (const Golden& golden : options.goldens) {
        nodes.emplace_back(node_for(golden.topology)).golden = &golden;
    }
    const auto on_found = [&](std::size_t more) {
        const std::lock_guard lock(mutex);
        found += more;
    };
    const auto on_loaded = [&](NodeFile file, const Topology& topology) {
        Node node = node_for(topology);
        node.file = std::move(file);
        node.ticket = observer ? observer(topology) : 0;
        const std::lock_guard lock(mutex);
        nodes.push_back(std::move(node));
        count_one();
    };
    const auto on_failed = [&](NodeFile file, std::string message) {
        const std::lock_guard lock(mutex);
        failures.push_back({.file = std::move(file), .message = std::move(message)});
        count_one();
    };
    files_.scan(paths, {.found = on_found, .loaded = on_loaded, .failed = on_failed});

    const auto by_place = [](const auto& entry) { return std::tie(entry.file.path, entry.file.member); };
    std::ranges::sort(std::span(nodes).subspan(options.goldens.size()), {}, by_place);
    std::ranges::sort(failures, {}, by_place);
    if (nodes.size() == options.goldens.size()) {
        fail_for_lack_of_nodes(paths, failures);
    }
}

void NodeList::keep_at_hand(const Nodes& wanted) {
    files_.keep_at_hand(mapped(wanted, [](const Node* node) { return &node->file; }));
}

Topology NodeList::open(const Node& node) const {
    return node.golden != nullptr ? node.golden->topology : files_.open(node.file);
}

}  // namespace topofile::fleet
