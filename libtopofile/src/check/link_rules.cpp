#include <algorithm>
#include <fmt/format.h>
#include <map>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "check/rules.hpp"
#include "model/devices.hpp"
#include "model/gpu_products.hpp"
#include "model/network.hpp"
#include "model/pci_tree.hpp"
#include "model/pcie_link.hpp"
#include "model/slots.hpp"
#include "model/twins.hpp"

namespace topofile::health {
namespace {

bool is_vital(Object function) {
    const Role role = role_of(function);
    return ((role != Role::other && role != Role::bridge && role != Role::gpu_switch) ||
            function.get(attr::cxl_type)) &&
           !is_virtual_function(function);
}

/// A link, with the GPUs, NICs, drives and the like that depend on it.
struct ServingLink : PcieLink {
    std::vector<Object> served;

    /// A guest sees a card's real link, but not the real port that it must be held against.
    [[nodiscard]] bool has_real_port() const { return port && !is_emulated(*port); }
    [[nodiscard]] bool is_narrow() const { return has_real_port() && width.certain && width.trained < width.limit; }

    /// nvidia-smi gives a GPU's P-state with a speed limit that is its port's too.
    [[nodiscard]] bool has_limit_of_driver() const { return device.get(attr::performance_state).has_value(); }

    [[nodiscard]] bool is_slow() const {
        // The speed of a link without lanes means nothing.
        const bool knows_limit = (has_real_port() && speed.certain) || has_limit_of_driver();
        return knows_limit && speed.trained && speed.trained < speed.limit && width.trained != 0U &&
               should_be_at_full_speed();
    }

    /// The lanes and the speed that it has, or would have if it were busy.
    [[nodiscard]] std::optional<double> busy_width() const {
        return may_narrow() ? (has_real_port() ? width.limit : std::nullopt) : width.trained;
    }

    [[nodiscard]] std::optional<double> busy_speed() const {
        if (should_be_at_full_speed()) {
            return speed.trained;
        }
        return has_real_port() ? narrower(port->get(attr::max_link_speed), port->get(attr::target_link_speed))
                               : std::nullopt;
    }
};

using Figure = std::optional<double> (ServingLink::*)() const;

/// The links that can be judged. Those of one model of card, or of one model of switch with like cards, go together.
std::vector<std::vector<ServingLink>> twin_links(Inspection& inspection) {
    if (!inspection.knows_pci()) {
        return {};
    }
    std::vector<Object> vital;
    std::ranges::copy_if(inspection.topology.all(Kind::pci), std::back_inserter(vital), is_vital);
    std::map<std::tuple<FunctionModel, std::string_view, std::size_t>, std::vector<ServingLink>> twins;
    bool any_limit = false;
    for (const Object function : inspection.topology.all(Kind::pci)) {
        any_limit = any_limit || function.get(attr::max_link_width);
        if (!faces_down(function) && (faces_down(*function.parent()) || !is_vital(function))) {
            continue;
        }
        ServingLink link{link_of(function)};
        const bool has_only_one_end =
            !link.port && is_vital(function) && card_of(function) == *function.get(attr::address);
        if ((link.port != function && !has_only_one_end) || is_dead(function) || is_dead(link.device) ||
            !link.width.limit) {
            continue;
        }
        if (link.is_asleep()) {
            inspection.lacks("link state for the suspended " + link.device.selector());
            continue;
        }
        const std::span<const Object> below = link.port ? those_below(vital, function) : std::span(&function, 1);
        constexpr std::size_t most_served = 64;
        link.served = cards_among(below.first(std::min(below.size(), most_served)));
        // The chips of several models of drive may be the same.
        const std::vector<Object> controllers = children_of_kind(link.device, Kind::nvme);
        const std::string_view model = controllers.empty() ? board_id_of(link.device).value_or("")
                                                           : controllers.front().get(attr::model).value_or("");
        const auto gpus = static_cast<std::size_t>(std::ranges::count(link.served, Role::gpu, role_of));
        twins[{function_model_of(link.device), model, gpus}].push_back(std::move(link));
    }
    if (!any_limit) {
        inspection.lacks("link limits", "pci_link");
    }
    return mapped(twins, [](auto& entry) { return std::move(entry.second); });
}

template <class T>
void note_unknown_limit(Inspection& inspection, const ServingLink& link, const LinkFigure<T>& figure) {
    if (link.served.empty() || inspection.lack) {
        return;
    }
    if (!link.has_real_port() && figure.trained && figure.trained < figure.limit) {
        inspection.lacks("real port above " + link.device.selector());
    } else if (link.has_real_port() && !figure.certain) {
        inspection.lacks("link limits for " + link.device.selector(), "pci_link");
    }
}

/// How a link stands among its twins.
struct Standing {
    std::size_t twins = 0;
    std::size_t better = 0;
};

class Ranking {
public:
    Ranking(std::span<const ServingLink> links, Figure figure) : figure_(figure) {
        for (const ServingLink& link : links) {
            if (const auto value = (link.*figure)()) {
                values_.push_back(*value);
            }
        }
        std::ranges::sort(values_);
    }

    [[nodiscard]] Standing of(const ServingLink& link) const {
        const auto value = (link.*figure_)();
        return value ? Standing{values_.size() - 1,
                                static_cast<std::size_t>(values_.end() - std::ranges::upper_bound(values_, *value))}
                     : Standing();
    }

    [[nodiscard]] double typical() const { return values_.at(values_.size() / 2); }

private:
    Figure figure_;
    std::vector<double> values_;
};

/// A port's width is not its wiring, so a shortfall is an error only where wiring is unlikely to explain it.
Severity weigh_shortfall(const ServingLink& link, Standing standing) {
    const auto is_fast = [](Object card) {
        return is_for_data_centres(card) || role_of(card) == Role::cxl_memory ||
               (role_of(card) == Role::nic && (fabric_of(card) != Fabric::none || link_of(card).width.limit >= 8U));
    };
    const bool fast = std::ranges::any_of(link.served, is_fast);
    const bool in_slot = !slot_name(link.device).empty();
    bool is_error = standing.better > 0;
    if (link.served.empty() || link.device.get(attr::on_board) == true ||
        (role_of(link.device) == Role::nic && !fast && !in_slot)) {
        is_error = false;
    } else if (standing.twins == 0) {
        // Ethernet chips are often on the board, with fewer lanes than they could use.
        const auto is_ethernet = [](Object card) {
            return role_of(card) == Role::nic && fabric_of(card) != Fabric::native;
        };
        is_error = fast && (in_slot || !std::ranges::all_of(link.served, is_ethernet));
    } else if (role_of(link.device) == Role::drive) {
        // Each backplane is wired in its own way.
        is_error = 2 * standing.better > standing.twins + 1 || standing.better == standing.twins;
    }
    return is_error ? Severity::error : Severity::warning;
}

void report_link(Inspection& inspection, const ServingLink& link, Fault fault) {
    if (is_bridge(link.device) && !link.served.empty()) {
        fault.detail += "; it is the uplink of " + list_of(mapped(link.served, part_name), 8);
    }
    fault.related = link.served;
    inspection.report(link.device, fault);
}

void report_shortfall(Inspection& inspection, const ServingLink& link, Standing standing, Fault fault) {
    if (link.speed.trained && link.speed.limit && link.width.trained > 0U) {
        // An idle GPU's speed is no loss.
        const double speed = link.is_slow() || link.should_be_at_full_speed() ? *link.speed.trained : *link.speed.limit;
        const double full = pcie_bytes_per_s(link.is_slow() ? *link.speed.limit : speed,
                                             link.is_narrow() ? *link.width.limit : *link.width.trained);
        fault.detail += fmt::format(": {} of {}", format_rounded(pcie_bytes_per_s(speed, *link.width.trained) / 1e9),
                                    format_bandwidth(full));
    }
    const bool is_weighed = fault.severity.has_value();
    fault.severity = fault.severity.value_or(weigh_shortfall(link, standing));
    if (!is_weighed && fault.severity == Severity::warning && !link.served.empty()) {
        fault.detail += standing.twins > 0 && standing.better == 0 ? "; its twins do no better, so it may be built so"
                                                                   : "; it may be built so";
    }
    report_link(inspection, link, std::move(fault));
}

/// The lanes or the speed of each, against those of most of its twins.
void compare_twins(Inspection& inspection, std::span<const ServingLink> twins, bool of_width) {
    const Figure figure = of_width ? &ServingLink::busy_width : &ServingLink::busy_speed;
    const auto spelled = [of_width](double value) {
        return fmt::format(fmt::runtime(of_width ? "x{}" : "{} GT/s"), value);
    };
    const Ranking ranking(twins, figure);
    for (const ServingLink& link : twins) {
        const auto value = (link.*figure)();
        if (value && *value < ranking.typical() && !link.served.empty() && link.width.trained != 0U &&
            !(of_width ? link.is_narrow() : link.is_slow())) {
            const std::string others = spelled(ranking.typical());
            report_link(inspection, link,
                        {.brief = "link held to " + spelled(*value),
                         .detail = fmt::format(", but {} on {}", others, count_of(ranking.of(link).better, "twin")),
                         .others = others});
        }
    }
}

}  // namespace

void narrow_links(Inspection& inspection) {
    for (const std::vector<ServingLink>& twins : twin_links(inspection)) {
        const Ranking ranking(twins, &ServingLink::busy_width);
        for (const ServingLink& link : twins) {
            note_unknown_limit(inspection, link, link.width);
            if (!link.is_narrow()) {
                continue;
            }
            Fault fault{.brief = fmt::format("link x{}, not x{}", *link.width.trained, *link.width.limit),
                        .detail = " as both ends can do"};
            if (link.width.trained == 0U) {
                fault.severity = link.served.empty() ? Severity::info : Severity::error;
            } else if (link.may_narrow()) {
                fault.detail += ", unless it is idle";
                fault.severity = Severity::info;
            }
            report_shortfall(inspection, link, ranking.of(link), std::move(fault));
        }
    }
}

void slow_links(Inspection& inspection) {
    for (const std::vector<ServingLink>& twins : twin_links(inspection)) {
        const Ranking ranking(twins, &ServingLink::busy_speed);
        for (const ServingLink& link : twins) {
            if (link.should_be_at_full_speed() && !link.has_limit_of_driver()) {
                note_unknown_limit(inspection, link, link.speed);
            }
            if (!link.is_slow()) {
                continue;
            }
            const Standing standing = ranking.of(link);
            Fault fault{.brief = fmt::format("link {} GT/s, not {}", *link.speed.trained, *link.speed.limit),
                        .detail = " as both ends can do"};
            if (link.port && link.port->get(attr::target_link_speed) == link.speed.trained) {
                fault.detail += ", since its port's target speed is set so";
            } else if (link.may_be_idle() && !link.performance_state()) {
                fault.detail += ", unless it is idle";
                fault.severity = standing.twins > 0 && standing.better == 0 ? Severity::info : Severity::warning;
            }
            report_shortfall(inspection, link, standing, std::move(fault));
        }
    }
}

void links_below_twins(Inspection& inspection) {
    for (const std::vector<ServingLink>& twins : twin_links(inspection)) {
        compare_twins(inspection, twins, true);
        compare_twins(inspection, twins, false);
    }
}

}  // namespace topofile::health
