// The limits are explained in docs/health.md.
#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "check/rules.hpp"
#include "model/devices.hpp"
#include "model/network.hpp"
#include "model/pci_tree.hpp"
#include "model/pcie_link.hpp"

namespace topofile::health {
namespace {

constexpr double a_minute = 60;
constexpr double a_day = 86400;

/// A counter, and what to say when it has reached its limit.
struct Alarm {
    Key<std::uint64_t> counter;
    std::string_view noun;
    Limit limit;
    Severity severity = Severity::warning;
    /// Where it stops, if it does.
    std::uint64_t most = UINT64_MAX;
};

// clang-format off
constexpr auto pcie_alarms = std::to_array<Alarm>({
    {attr::aer_fatal, "fatal PCIe error", {}, Severity::error},
    {attr::aer_nonfatal, "non-fatal PCIe error"},
    {attr::aer_correctable, "corrected PCIe error", {1000, 100, 1 / a_minute}},
    {attr::replays, "PCIe replay", {10'000, 100, 31 / a_minute}},
});

constexpr auto memory_alarms = std::to_array<Alarm>({
    {attr::uncorrected_errors, "uncorrected memory error", {}, Severity::error},
    {attr::corrected_errors, "corrected memory error", {100, 10, 10 / a_day}},
});

constexpr auto fabric_alarms = std::to_array<Alarm>({
    {.counter = attr::link_downs, .noun = "link down", .limit = {10, 2}, .most = 255},
    {.counter = attr::symbol_errors, .noun = "symbol error", .limit = {1000, 100}, .most = 65535},
    {.counter = attr::receive_errors, .noun = "receive error", .limit = {1000, 100}, .most = 65535},
    {.counter = attr::link_recoveries, .noun = "link retraining", .limit = {10, 3}, .most = 255},
    {.counter = attr::integrity_errors, .noun = "link integrity error", .limit = {10, 3}, .most = 15},
});
// clang-format on

/// What one part has counted too much of.
class Excess {
public:
    void add(const Alarm& alarm, const Count& count, Severity severity, std::string_view remark = {}) {
        if (alarm.limit.is_reached_by(count)) {
            briefs_.push_back(count_of(count.value, alarm.noun) + std::string(remark));
            severity_ = std::max(severity_, severity);
            period_ = period_.empty() ? count.period() : period_;
        }
    }

    [[nodiscard]] bool is_empty() const { return briefs_.empty(); }

    void report(Inspection& inspection, Object part, Fault fault = {}) const {
        if (!briefs_.empty()) {
            fault.brief += fmt::to_string(fmt::join(briefs_, ", "));
            fault.detail.insert(0, period_);
            fault.severity = severity_;
            inspection.report(part, fault);
        }
    }

private:
    std::vector<std::string> briefs_;
    std::string period_;
    Severity severity_ = Severity::info;
};

/// `ends` are the port and the functions below it, each of which may have counted the same error.
void judge_link_errors(Inspection& inspection, Object card, std::span<const Object> ends) {
    Excess excess;
    Fault fault;
    for (const Alarm& alarm : pcie_alarms) {
        const auto value = [&](Object end) { return inspection.tally.of(end, alarm.counter).value_or(Count()).value; };
        const Object worst = std::ranges::max(ends, {}, value);
        const Count count = inspection.tally.of(worst, alarm.counter).value_or(Count());

        const Severity severity =
            alarm.counter.id == AttributeId::replays && !count.seconds ? Severity::info : alarm.severity;
        excess.add(alarm, count, severity);
        if (alarm.limit.is_reached_by(count) && worst != card && faces_down(worst) && fault.related.empty()) {
            fault.detail = ", counted on its port " + worst.selector();
            fault.related = {worst};
        }
    }
    if (excess.is_empty()) {
        return;
    }
    if (const std::vector<Object> cards = cards_among(endpoints_in(card)); is_bridge(card) && !cards.empty()) {
        fault.detail += "; it leads to " + list_of(mapped(cards, part_name), 8);
        fault.related.insert(fault.related.end(), cards.begin(), cards.end());
    }
    excess.report(inspection, card, std::move(fault));
}

}  // namespace

void pcie_errors(Inspection& inspection) {
    const auto functions = inspection.topology.all(Kind::pci);
    if (std::ranges::none_of(functions,
                             [](Object each) { return each.get(attr::aer_fatal) || each.get(attr::replays); })) {
        inspection.lacks_counters("AER counters");
    }
    for (const Object function : inspection.tally.has_counters() ? functions : std::span<const Object>()) {
        if (faces_down(function)) {
            std::vector<Object> ends = children_of_kind(function, Kind::pci);
            const std::vector<Object> cards = cards_among(ends);
            ends.push_back(function);
            judge_link_errors(inspection, cards.empty() ? function : cards.front(), ends);
        } else if (!faces_down(*function.parent())) {
            judge_link_errors(inspection, function, {&function, 1});
        }
    }
}

void memory_errors(Inspection& inspection) {
    const Object machine = inspection.topology.machine();
    std::array<std::uint64_t, memory_alarms.size()> placed{};
    for (const Kind kind : {Kind::dimm, Kind::edac}) {
        for (const Object module : inspection.topology.all(kind)) {
            Excess excess;
            for (std::size_t index = 0; index < placed.size(); ++index) {
                const Count count = inspection.tally.of(module, memory_alarms.at(index).counter).value_or(Count());
                excess.add(memory_alarms.at(index), count, memory_alarms.at(index).severity);
                placed.at(index) += count.value;
            }
            excess.report(
                inspection, module,
                {.detail =
                     kind == Kind::edac ? ", on EDAC's " + std::string(module.get(attr::name).value_or("")) : ""});
        }
    }
    Excess unplaced;
    for (std::size_t index = 0; index < placed.size(); ++index) {
        Count count = inspection.tally.of(machine, memory_alarms.at(index).counter).value_or(Count());
        count.value -= std::min(count.value, placed.at(index));
        unplaced.add(memory_alarms.at(index), count, memory_alarms.at(index).severity);
    }
    unplaced.report(inspection, machine, {.detail = ", in a module that the kernel could not tell"});
    if (const auto poisoned = inspection.tally.of(machine, attr::poisoned_memory); poisoned && poisoned->value > 0) {
        inspection.report(machine, {.brief = format_bytes(poisoned->value) + " of memory poisoned",
                                    .detail = poisoned->period(),
                                    .severity = Severity::warning});
    }
    if (!machine.get(attr::uncorrected_errors)) {
        inspection.lacks_counters("EDAC counters");
    }
}

void fabric_errors(Inspection& inspection) {
    if (!inspection.knows_pci()) {
        return;
    }
    for (const Object port : inspection.topology.all(Kind::port)) {
        Excess excess;
        std::vector<std::string> stopped;
        for (const Alarm& alarm : fabric_alarms) {
            const Count count = inspection.tally.of(port, alarm.counter).value_or(Count());
            const bool has_stopped = port.get(alarm.counter) == alarm.most;
            excess.add(alarm, count, alarm.severity, has_stopped ? " or more" : "");
            if (has_stopped && !alarm.limit.is_reached_by(count)) {
                stopped.push_back(std::string(alarm.noun) + 's');
            }
        }
        excess.report(inspection, function_of(port),
                      {.brief = fmt::format("port {}: ", port.selector()), .related = {port}});
        if (!stopped.empty()) {
            inspection.report(function_of(port),
                              {.brief = fmt::format("port {} has stopped counting", port.selector()),
                               .detail = fmt::format(" {}; reset them with perfquery -R", fmt::join(stopped, ", ")),
                               .severity = Severity::info,
                               .related = {port}});
        }
    }
    for (const Object nic : inspection.topology.nics()) {
        const std::vector<Object> ports = ports_of(nic);
        if (fabric_of(nic) == Fabric::native &&
            std::ranges::none_of(ports, [](Object port) { return port.get(attr::link_downs).has_value(); })) {
            inspection.lacks_counters("port counters");
        }
    }
}

void throttled_cpus(Inspection& inspection) {
    // In milliseconds: a minute, and a thousandth of the time.
    constexpr Limit limit{.total = 60'000, .growth = 10'000, .per_second = 1};
    bool any = false;
    for (const Object package : inspection.topology.all(Kind::package)) {
        const std::optional<Count> time = inspection.tally.of(package, attr::throttled_time);
        any = any || time;
        if (time && limit.is_reached_by(*time)) {
            inspection.report(
                package, {.brief = fmt::format("throttled for {} s", time->value / 1000), .detail = time->period()});
        }
    }
    if (!any) {
        inspection.lacks_counters("throttling counters");
    }
}

}  // namespace topofile::health
