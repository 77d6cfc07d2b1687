#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

#include "base/text.hpp"
#include "diff/report/comparison.hpp"
#include "model/affinity.hpp"
#include "model/selector.hpp"

namespace topofile::diffing {
namespace {

/// More separate losses than this in one place are told as one.
constexpr std::size_t most_told_apart = 4;

std::string cpu_list(const CpuSet& cpus) { return (cpus.size() == 1 ? "CPU " : "CPUs ") + cpus.to_string(); }

/// True if the side that lacks these says that they are switched off.
bool are_offline(const Match& match, std::span<const Object> objects) {
    return offline_cpus_of(match.topology(opposite(match.side_of(objects.front()))).machine())
        .includes(all_cpus_of(objects));
}

/// One change for packages, cores or CPUs of one side. It names the first.
Difference absence_of(const Comparison& comparison, std::span<const Object> objects) {
    Difference absence = comparison.log.absence(objects.front());
    const CpuSet cpus = all_cpus_of(objects);
    const bool removed = absence.kind == ChangeKind::removed;
    (removed ? absence.old_value : absence.new_value) = cpus.to_string();
    absence.attribute = AttributeId::cpus;
    if (!cpus.empty() && are_offline(comparison.match, objects)) {
        absence.attribute = AttributeId::offline_cpus;
        std::swap(absence.old_value, absence.new_value);
        absence.what = removed ? "offline" : "online now";
    }
    absence.detail = cpus.empty() ? "" : fmt::format(" ({})", cpu_list(cpus));
    // `detail` already lists CPUs.
    (objects.front().kind() == Kind::cpu ? absence.covers : absence.with).assign(objects.begin() + 1, objects.end());
    return absence;
}

Object package_or_machine(Object object) { return enclosing(object, Kind::package).value_or(machine_of(object)); }

/// `22 -> 16 cores`, on the package.
void report_core_count(Comparison& comparison, Object holder, std::span<const Object> cores) {
    const Match& match = comparison.match;
    const Side side = match.side_of(holder);
    const Object before = side == Side::golden ? holder : *match.partner(holder);
    const Object after = *match.partner(before);
    const auto count_in = [&](Object each) {
        return std::ranges::count(each.descendants(), cores.front().kind(), &Object::kind);
    };
    const std::string_view verb = side == Side::other ? "added" : are_offline(match, cores) ? "offline" : "lost";
    const std::string_view noun = noun_for(cores.front().kind());
    comparison.log.add(
        {.object = before,
         .cause = is_replaced(before, after) ? Cause::product : Cause::own,
         .attribute = verb == "offline" ? AttributeId::offline_cpus : AttributeId::cpus,
         .old_value = before.cpus().to_string(),
         .new_value = after.cpus().to_string(),
         .what = fmt::format("{} {}", count_of(cores.size(), noun), verb),
         .detail = fmt::format(", {} -> {}{}", count_in(before), count_in(after),
                               verb == "offline" ? fmt::format(" ({})", cpu_list(all_cpus_of(cores))) : ""),
         .covers = {cores.begin(), cores.end()}});
}

/// Neighbours that went together, such as the cores of one chiplet, are one change.
void report_missed_cores(Comparison& comparison, Object holder, std::span<const Object> cores) {
    std::vector<std::vector<Object>> runs;
    for (const Object core : cores) {
        if (runs.empty() || selector_number(runs.back().back()) + 1 != selector_number(core)) {
            runs.emplace_back();
        }
        runs.back().push_back(core);
    }
    // Of cores that are simply not there, only the number is certain: the other chip may have other ones fused off.
    const bool vague = cores.size() > most_told_apart && !are_offline(comparison.match, cores);
    if (comparison.match.paired(holder) && (vague || runs.size() > most_told_apart)) {
        report_core_count(comparison, holder, cores);
        return;
    }
    for (const std::vector<Object>& run : runs) {
        comparison.log.add(absence_of(comparison, run));
    }
}

void report_missed_cores(Comparison& comparison, Side side) {
    const Match& match = comparison.match;
    std::map<std::uint32_t, std::vector<Object>> by_package;
    for (const Object core : match.cores[side]) {
        if (!match.is_missed(core)) {
            continue;
        }
        const auto gone = [&](std::optional<Object> home) {
            return home && match.is_missed(*home) && comparison.log.explains(*home);
        };
        if (!gone(package_or_machine(core)) && !gone(home_node(core))) {
            by_package[package_or_machine(core).index()].push_back(core);
        }
    }
    for (const auto& [index, cores] : by_package) {
        report_missed_cores(comparison, package_or_machine(cores.front()), cores);
    }
}

std::size_t threads_of(Object core) {
    return std::max<std::size_t>(1, std::ranges::count(core.children(), Kind::cpu, &Object::kind));
}

void report_threads(Comparison& comparison) {
    const Match& match = comparison.match;
    BothSides<std::size_t> threads{};
    for (const Side side : sides) {
        for (const Object core : match.cores[side]) {
            threads[side] = std::max(threads[side], match.paired(core) ? threads_of(core) : 1);
        }
    }
    const Side fewer = threads.golden < threads.other ? Side::golden : Side::other;
    if (threads.golden != threads.other && !match.coverage[fewer].is_restricted()) {
        const Object machine = match.topology(Side::golden).machine();
        const std::string_view turn = threads.other == 1 ? "off" : threads.golden == 1 ? "on" : "changed";
        comparison.log.add(
            {.object = machine,
             .attribute = AttributeId::cpus,
             .old_value = machine.cpus().to_string(),
             .new_value = match.partner(machine)->cpus().to_string(),
             .what = fmt::format("SMT {}", turn),
             .detail = fmt::format(": {} -> {} threads per core, {} -> {} CPUs", threads.golden, threads.other,
                                   machine.cpus().size(), match.partner(machine)->cpus().size())});
    }
    for (const Side side : sides) {
        std::vector<Object> missed;
        for (const Object cpu : match.all(Kind::cpu)[side]) {
            const auto other_core =
                match.paired(cpu) || cpu.parent()->kind() != Kind::core ? std::nullopt : match.partner(*cpu.parent());
            // A core that has all the threads that its side's SMT setting allows lost none of its own.
            if (other_core && threads_of(*other_core) < threads[opposite(side)] && match.is_missed(cpu)) {
                missed.push_back(cpu);
            }
        }
        const std::size_t step = missed.size() > most_told_apart ? missed.size() : 1;
        for (std::size_t first = 0; first < missed.size(); first += step) {
            comparison.log.add(absence_of(comparison, std::span(missed).subspan(first, step)));
        }
    }
}

void report_levels(Comparison& comparison) {
    const Match& match = comparison.match;
    std::set<std::string> regrouped;
    for (const Object level : match.regrouped) {
        regrouped.insert(selector_word(level));
    }
    if (!regrouped.empty()) {
        std::vector<std::string> counts;
        for (const std::string& word : regrouped) {
            const auto count = [&](Side side) {
                return objects_called(match.topology(side), word).value_or(std::span<const Object>()).size();
            };
            counts.push_back(count(Side::golden) == count(Side::other)
                                 ? word
                                 : fmt::format("{} ({} -> {})", word, count(Side::golden), count(Side::other)));
        }
        comparison.log.add({.object = match.topology(Side::golden).machine(),
                            .weight = Weight::info,
                            .what = "cores are grouped differently",
                            .detail = fmt::format(": {}", fmt::join(counts, ", "))});
    }
    for (const Side side : sides) {
        std::map<std::uint32_t, Object> missed;
        for (const Object cache : match.unanswered_caches[side]) {
            if (match.is_missed(cache)) {
                missed.emplace(cache.index(), cache);
            }
        }
        if (!missed.empty()) {
            Difference absence = comparison.log.absence(missed.begin()->second);
            std::ranges::transform(std::next(missed.begin()), missed.end(), std::back_inserter(absence.with),
                                   [](const auto& entry) { return entry.second; });
            comparison.log.add(std::move(absence));
        }
    }
}

}  // namespace

void report_packages(Comparison& comparison) {
    for (const Side side : sides) {
        for (const Object& package : comparison.match.all(Kind::package)[side]) {
            // Where its cores are still there, only the other side's knowledge of packages is lacking.
            const bool comparable =
                !comparison.match.cores.golden.empty() || !comparison.match.all(Kind::package)[opposite(side)].empty();
            if (comparison.match.is_missed(package) && comparable && !comparison.match.paired_below(package)) {
                comparison.log.add(absence_of(comparison, {&package, 1}));
            }
        }
    }
}

void report_cores(Comparison& comparison) {
    if (comparison.match.cores.golden.empty()) {
        return;
    }
    for (const Side side : sides) {
        report_missed_cores(comparison, side);
    }
    report_threads(comparison);
    report_levels(comparison);
}

}  // namespace topofile::diffing
