#include "diff/fleet/roster.hpp"

#include <algorithm>
#include <mutex>
#include <tuple>

namespace topofile::fleet {

Roster::Roster(const std::vector<std::string>& paths, const FleetOptions& options, Workers& workers) : files_(workers) {
    const Sketcher sketcher(options.rules);
    std::mutex mutex;
    std::size_t done = 0;
    std::size_t found = 0;
    const auto count_one = [&] {
        if (options.progress) {
            ++done;
            options.progress(done, std::max(done, found));
        }
    };
    const auto member_for = [&](const Topology& topology) {
        const std::uint64_t fingerprint = sketcher.fingerprint(topology);
        std::unique_lock lock(mutex);
        const auto [entry, is_new] = shapes_.try_emplace(fingerprint, Shape{.fingerprint = fingerprint});
        Shape& shape = entry->second;
        lock.unlock();
        if (is_new) {
            shape.sketch = sketcher.sketch(topology);
        }
        return Member{.host = std::string(topology.machine().get(attr::host_name).value_or("")),
                      .shape = &shape,
                      .memory = memory_of(topology)};
    };

    for (const Golden& golden : options.goldens) {
        members.emplace_back(member_for(golden.topology)).golden = &golden;
    }
    const auto on_found = [&](std::size_t more) {
        const std::lock_guard lock(mutex);
        found += more;
    };
    const auto on_loaded = [&](NodeFile file, const Topology& topology) {
        Member member = member_for(topology);
        member.file = std::move(file);
        const std::lock_guard lock(mutex);
        members.push_back(std::move(member));
        count_one();
    };
    const auto on_failed = [&](NodeFile file, std::string message) {
        const std::lock_guard lock(mutex);
        failures.push_back({.file = std::move(file), .message = std::move(message)});
        count_one();
    };
    files_.scan(paths, {.found = on_found, .loaded = on_loaded, .failed = on_failed});

    const auto by_place = [](const auto& entry) { return std::tie(entry.file.path, entry.file.member); };
    std::ranges::sort(std::span(members).subspan(options.goldens.size()), {}, by_place);
    std::ranges::sort(failures, {}, by_place);
}

void Roster::keep_at_hand(const Members& wanted) {
    std::vector<const NodeFile*> files;
    std::ranges::transform(wanted, std::back_inserter(files), [](const Member* member) { return &member->file; });
    files_.keep_at_hand(files);
}

Topology Roster::open(const Member& member) const {
    return member.golden != nullptr ? member.golden->topology : files_.open(member.file);
}

}  // namespace topofile::fleet
