#include "check/tally.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <topofile/diagnostics.hpp>

#include "base/text.hpp"
#include "model/counters.hpp"
#include "model/devices.hpp"
#include "model/judges.hpp"
#include "model/slots.hpp"

namespace topofile::health {
namespace {

void require_earlier_capture(const Topology& since, Object machine) {
    for (const Key<std::string> key : {attr::host_name, attr::serial}) {
        if (differ_in(key.id, since.machine(), machine)) {
            throw Error(
                ErrorCode::bad_request,
                fmt::format("the earlier capture is of another machine: its {} is {}, not {}", spec_of(key.id).name,
                            in_quotes(*since.machine().get(key)), in_quotes(*machine.get(key))));
        }
    }
    if (!has_counters(since)) {
        throw Error(ErrorCode::bad_request, "the earlier capture has no counters; make it with `capture --counters`");
    }
}

bool is_other_part(Object before, Object now) {
    return before.kind() != now.kind() || differ_in(AttributeId::serial, before, now) ||
           differ_in(AttributeId::uuid, before, now);
}

}  // namespace

std::string Count::period() const {
    using Unit = std::pair<std::uint64_t, std::string_view>;
    for (const auto& [length, name] : {Unit{86400, "day"}, {3600, "hour"}, {60, "minute"}}) {
        if (seconds >= 2 * length) {
            return fmt::format(" in {}{}", is_growth ? "the last " : "", count_of(*seconds / length, name));
        }
    }
    return is_growth ? " since the earlier capture" : "";
}

bool Limit::is_reached_by(const Count& count) const {
    constexpr std::uint64_t an_hour = 3600;
    // A check every few minutes would never see enough of a steady trickle at once.
    const bool trickles = count.total >= total && count.seconds && count.value > 0 &&
                          count.value >= growth * std::min(*count.seconds, an_hour) / an_hour;
    return (count.value >= (count.is_growth ? growth : total) || trickles) &&
           static_cast<double>(count.value) > per_second * static_cast<double>(count.seconds.value_or(0));
}

Tally::Tally(const Topology& topology, const std::optional<Topology>& since)
    : has_counters_(topofile::has_counters(topology)), uptime_(topology.machine().get(attr::uptime)) {
    if (!since) {
        return;
    }
    const Object machine = topology.machine();
    require_earlier_capture(*since, machine);
    const std::optional<std::uint64_t> then = since->machine().get(attr::uptime);
    const bool went_back = then && uptime_ && then > uptime_;
    // Where only one was anonymised, a reboot cannot be ruled out.
    if (since->machine().get(attr::boot_id) != machine.get(attr::boot_id)) {
        return;
    }
    if (went_back && machine.get(attr::boot_id)) {
        throw Error(ErrorCode::bad_request,
                    "the earlier capture was made after the input; give them the other way round");
    }
    if (!went_back) {
        since_ = since;
        interval_ = then && uptime_ ? std::optional(*uptime_ - *then) : std::nullopt;
    }
}

std::optional<Count> Tally::of(Object object, Key<std::uint64_t> counter) const {
    const std::optional<std::uint64_t> now = object.get(counter);
    if (!now) {
        return std::nullopt;
    }
    const std::optional<Object> earlier = since_ ? since_->find(lasting_selector(object)) : std::nullopt;
    const auto before = earlier && !is_other_part(*earlier, object) ? earlier->get(counter) : std::nullopt;
    if (!before) {
        return Count{.value = *now, .seconds = uptime_};
    }
    // One that has fallen was reset, and has counted all of its value since.
    return Count{
        .value = now >= before ? *now - *before : *now, .seconds = interval_, .is_growth = true, .total = *now};
}

}  // namespace topofile::health
