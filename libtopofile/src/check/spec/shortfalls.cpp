// Holds a machine to one expectation. Each answer is yes, no, or that the input cannot tell.
#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "check/policy.hpp"
#include "check/rules.hpp"
#include "check/spec/expectation.hpp"
#include "check/spec/pairing.hpp"
#include "model/coverage.hpp"
#include "model/describe.hpp"
#include "model/pcie_link.hpp"
#include "model/select/selection.hpp"
#include "model/selector.hpp"
#include "model/values.hpp"

namespace topofile::health {
namespace {

constexpr Rule unmet{.name = spec_rule,
                     .why = "The machine is not what the spec says that it should be.",
                     .advice = "Repair or exchange the part. If the machine is right, change the spec."};
constexpr Rule unanswered{
    .name = spec_rule,
    .why = "This input cannot tell whether the machine meets the spec, and unknown never passes.",
    .advice = "Check a capture that topofile made as root; other tools' files and reports hold less."};

/// What an expression names, and how sure that is.
struct Chosen {
    std::vector<Object> objects;
    Doubts doubts;
    Census census = Census::whole;
    /// What the input does not fully list, if anything.
    std::string unlisted;
};

/// The families that a name would belong to.
std::vector<std::string_view> families_of(const Topology& topology, const Doubts::Absence& absence) {
    const std::string term = to_lower(absence.term);
    const std::string word = term.substr(0, term.find(':'));
    if (word == "slot") {
        return {"pci", "dimm"};
    }
    if (objects_called(topology, word) || PciAddress::parse(term)) {
        return word == "pci" || word == "host_bridge" || PciAddress::parse(term) ? std::vector<std::string_view>{"pci"}
                                                                                 : std::vector<std::string_view>{};
    }
    // Of the OS's names, only those of disks have no digit. A slip must not pass for a count of 0.
    const bool is_disk = term.starts_with("sd") || term.starts_with("vd") || term.starts_with("xvd");
    if (!is_disk && term.find_first_of("0123456789") == std::string::npos) {
        throw Error(ErrorCode::bad_selector, absence.message);
    }
    return {"pci", "net", "rdma", "block"};
}

std::string found_in(Object object, const Property& property) {
    const auto shown = mapped(property.values(object), [&](const Value& one) {
        const std::string text = printable(display_value(property.spec(), one));
        return text.empty() ? "none" : text;
    });
    return fmt::format("{} is {}", property.spec().name,
                       shown.empty() ? "none" : fmt::to_string(fmt::join(shown, ", ")));
}

class Trial {
public:
    Trial(const Topology& topology, const Expectation& expectation) : topology_(topology), wanted_(expectation) {}

    std::vector<Finding> run() && {
        const Chosen chosen = choose(wanted_.select);
        judge_count(chosen);
        for (const Object object : chosen.objects) {
            judge_demands(object);
        }
        if (!wanted_.near.empty()) {
            judge_neighbors(chosen.objects);
        }
        return std::move(findings_);
    }

private:
    [[nodiscard]] Chosen choose(const std::string& expression) const {
        Chosen chosen;
        chosen.objects = objects_named(topology_, expression, chosen.doubts);
        const auto weigh = [&](std::string_view word) {
            if (const Census census = census_of(topology_, word); census < chosen.census) {
                chosen.census = census;
                chosen.unlisted = word;
            }
        };
        std::ranges::for_each(chosen.doubts.words, weigh);
        for (const Doubts::Absence& absence : chosen.doubts.absent) {
            std::ranges::for_each(families_of(topology_, absence), weigh);
        }
        return chosen;
    }

    void report(Object object, bool unknown, std::string brief, const std::string& detail = "") {
        const std::string place = fmt::format("{}:{}", wanted_.where.file, wanted_.where.line);
        const Tally& tally = tally_ ? *tally_ : tally_.emplace(topology_, std::nullopt);
        Inspection inspection(topology_, unknown ? unanswered : unmet, tally);
        inspection.report(object, {.brief = std::move(brief),
                                   .detail = fmt::format("{} ({}{}{})", detail, wanted_.name,
                                                         wanted_.name.empty() ? "" : ", ", place),
                                   .severity = wanted_.severity});
        Finding& finding = findings_.emplace_back(std::move(inspection.findings.front()));
        finding.expectation = wanted_.name.empty() ? wanted_.select : wanted_.name;
        finding.unknown = unknown;
    }

    [[nodiscard]] std::string count_wanted() const {
        if (!wanted_.most) {
            return fmt::format("at least {}", wanted_.least);
        }
        return wanted_.least == wanted_.most ? std::to_string(wanted_.least)
               : wanted_.least == 0          ? fmt::format("at most {}", *wanted_.most)
                                             : fmt::format("{} to {}", wanted_.least, *wanted_.most);
    }

    [[nodiscard]] static std::string why_unsure(const Chosen& chosen) {
        if (chosen.doubts.undecided.empty()) {
            return chosen.census == Census::open_ended
                       ? ": the listing may be cut off"
                       : fmt::format(": the input does not list every {}", chosen.unlisted);
        }
        const auto& [object, attribute] = chosen.doubts.undecided.front();
        return fmt::format(": the input does not give the {} of {}", attribute, part_label(object));
    }

    /// Names the few that a filter left out or, where there are too many, those that it found.
    [[nodiscard]] std::string culprits(const Chosen& chosen) const {
        constexpr std::size_t most_named = 4;
        if (chosen.objects.size() > wanted_.most.value_or(UINT64_MAX)) {
            const auto names = mapped(chosen.objects, part_label);
            return names.size() > most_named ? "" : fmt::format(": {}", fmt::join(names, ", "));
        }
        if (!chosen.doubts.absent.empty()) {
            return ": " + chosen.doubts.absent.front().message;
        }
        // Ids tell a machine's models apart, so a card with others is most likely where it belongs.
        std::vector<Doubts::Tested> suspects = chosen.doubts.rejected;
        std::erase_if(suspects, [](const auto& each) {
            return each.attribute == "pci_vendor" || each.attribute == "pci_device";
        });
        const std::span<const Doubts::Tested> rejected = suspects;
        std::string text;
        for (const auto& [object, attribute] : rejected.first(rejected.size() > most_named ? 1 : rejected.size())) {
            text += fmt::format("; {}: {}", part_label(object), found_in(object, Property(attribute)));
        }
        return text + (rejected.size() > most_named ? fmt::format("; {} more left out", rejected.size() - 1) : "");
    }

    void judge_count(const Chosen& chosen) {
        const std::uint64_t found = chosen.objects.size();
        const std::uint64_t undecided = chosen.doubts.undecided.size();
        const std::uint64_t fewest = found - (chosen.doubts.may_hold_too_many ? std::min(undecided, found) : 0);
        const bool lacks_name = wanted_.least > 0 && !chosen.doubts.absent.empty();
        const bool too_few = found < wanted_.least || lacks_name;
        const bool too_many = found > wanted_.most.value_or(UINT64_MAX);
        const bool sure = undecided == 0 && chosen.census == Census::whole;
        // A listing that holds just what was wanted was hardly cut off.
        const bool complete = undecided == 0 && chosen.census == Census::open_ended && found > 0;
        const bool only_a_floor = !wanted_.most && wanted_.demands.empty() && wanted_.near.empty();
        if (!too_few && !too_many && (sure || complete || (only_a_floor && fewest >= wanted_.least))) {
            return;
        }
        if (too_few ? sure : fewest > wanted_.most.value_or(UINT64_MAX)) {
            const std::string wanted = lacks_name && found >= wanted_.least ? "all of them" : count_wanted();
            report(topology_.machine(), false, fmt::format("found {} of {}, wanted {}", found, wanted_.select, wanted),
                   culprits(chosen));
        } else {
            report(topology_.machine(), true, fmt::format("cannot count {}, wanted {}", wanted_.select, count_wanted()),
                   why_unsure(chosen));
        }
    }

    void judge_demands(Object object) {
        std::vector<std::string> failed;
        std::vector<std::string> open;
        bool may_idle = false;
        for (const Demand& demand : wanted_.demands) {
            const Condition& first = demand.choices.front();
            if (first.is_open(object)) {
                open.push_back(fmt::format("{} is unknown, wanted {}", first.name(), demand.wanted));
            } else if (!Condition::holds_throughout(demand.choices, object)) {
                failed.push_back(fmt::format("{}, wanted {}", found_in(object, first.property()), demand.wanted));
                may_idle = may_idle || (first.name() == "link_speed" && link_of(function_of(object)).may_be_idle());
            }
        }
        if (!failed.empty()) {
            report(object, false, fmt::to_string(fmt::join(failed, "; ")), may_idle ? "; an idle GPU may slow it" : "");
        }
        if (!open.empty()) {
            report(object, true, fmt::to_string(fmt::join(open, "; ")));
        }
    }

    void judge_neighbors(const std::vector<Object>& objects) {
        const Chosen near = choose(wanted_.near);
        const std::vector<Object> doubtful = mapped(near.doubts.undecided, &Doubts::Tested::object);
        std::vector<Object> sure = near.objects;
        std::erase_if(sure, [&](Object each) { return std::ranges::count(doubtful, each) > 0; });
        const std::string wanted = fmt::format("{} of its own within {}", wanted_.near, to_string(wanted_.within));
        for (const auto& [object, unsure, nearest] : pair_up(topology_, objects, sure, doubtful, wanted_.within)) {
            if (unsure || near.census != Census::whole) {
                const bool by_paths = doubtful.empty() && unsure;
                report(object, true, "cannot tell if it has a " + wanted,
                       by_paths ? ": the input does not show the paths" : why_unsure(near));
            } else if (!nearest) {
                report(object, false, "no " + wanted, "; the machine has none");
            } else {
                report(object, false, "no " + wanted,
                       fmt::format("; the nearest, {}, is at {}{}", part_label(nearest->to), to_string(nearest->path),
                                   nearest->path <= wanted_.within ? " but serves another" : ""));
            }
        }
    }

    const Topology& topology_;
    const Expectation& wanted_;
    /// Made only if there is something to report.
    std::optional<Tally> tally_;
    std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> shortfalls(const Topology& topology, const Expectation& expectation) {
    try {
        return Trial(topology, expectation).run();
    } catch (const Error& error) {
        throw Error(error.code(), expectation.where, error.message());
    }
}

}  // namespace topofile::health
