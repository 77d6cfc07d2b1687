#include "diff/report/rules.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "model/devices.hpp"
#include "model/select/selection.hpp"
#include "model/selector.hpp"

namespace topofile {

MemoryTolerance MemoryTolerance::parse(std::string_view text) {
    MemoryTolerance tolerance{.fraction = 0, .bytes = 0};
    for (const std::string_view untrimmed : split(text, ',')) {
        const std::string_view part = trim(untrimmed);
        const auto percent = part.ends_with('%') ? parse_real(trim(part.substr(0, part.size() - 1))) : std::nullopt;
        if (percent && *percent >= 0 && *percent <= 100) {
            tolerance.fraction = *percent / 100;
        } else if (const auto bytes = parse_bytes(part)) {
            tolerance.bytes = *bytes;
        } else {
            throw Error(ErrorCode::bad_request,
                        fmt::format("memory tolerance: expected a share or a size, such as 2% or 4GiB, found {}",
                                    in_quotes(part)));
        }
    }
    return tolerance;
}

bool MemoryTolerance::allows(std::uint64_t golden, std::uint64_t other) const {
    const std::uint64_t off = std::max(golden, other) - std::min(golden, other);
    return off <= bytes || static_cast<double>(off) <= fraction * static_cast<double>(golden);
}

namespace diffing {
namespace {

AttributeId attribute_called(std::string_view typed) {
    std::string name = to_lower(trim(typed));
    std::ranges::replace(name, '-', '_');
    if (const AttributeSpec* spec = attribute_named(name)) {
        return spec->id;
    }
    const auto names = mapped(attribute_table(), &AttributeSpec::name);
    throw Error(ErrorCode::bad_request,
                fmt::format("there is no attribute {}{}", in_quotes(typed), did_you_mean(name, names)));
}

Weight weight_for(std::optional<Severity> severity) {
    constexpr std::array weights{Weight::info, Weight::warning, Weight::error};
    return severity ? weights[static_cast<std::size_t>(*severity)] : Weight::silent;
}

}  // namespace

Rules::Rules(const DiffOptions& options, const Matching& matching)
    : matching_(matching), strict_(options.strict), tolerance_(options.memory_tolerance) {
    for (const std::string& selector : options.ignore) {
        include(ignored_objects_, selector);
    }
    for (const std::string& attribute : options.ignore_attributes) {
        ignored_attributes_.push_back(resolve(attribute, Weight::none));
    }
    for (const auto& [attribute, severity] : options.severities) {
        severities_.push_back(resolve(attribute, weight_for(severity)));
    }
    std::ranges::stable_partition(severities_, [](const AttributeRule& rule) { return !rule.scope.empty(); });
}

Rules::AttributeRule Rules::resolve(std::string_view scoped_attribute, Weight weight) {
    const std::size_t dot = scoped_attribute.rfind('.');
    AttributeRule rule{.attribute = attribute_called(scoped_attribute.substr(dot + 1)), .weight = weight};
    if (dot != std::string_view::npos) {
        include(rule.scope, scoped_attribute.substr(0, dot));
    }
    return rule;
}

void Rules::include(Scope& scope, std::string_view selector) {
    scope.resize(matching_.size());
    const auto mark = [&](Object object) {
        scope[matching_.serial(object)] = true;
        for (const Object below : object.descendants()) {
            scope[matching_.serial(below)] = true;
        }
    };
    bool used = false;
    for (const Side side : sides) {
        const Topology& topology = matching_.topology(side);
        const bool is_word = objects_called(topology, to_lower(trim(selector))).has_value();
        try {
            const Selection selection = evaluate(topology, selector);
            for (const Selection::Item& item : selection.items()) {
                // A filter that holds only now, such as `state=down`, describes the very fault.
                if (side == Side::golden || selection.picked || !matching_.paired(item.object)) {
                    mark(selection.picked && item.object.kind() != Kind::port ? card_called(item.object) : item.object);
                }
            }
            used = used || is_word || !selection.items().empty();
            // Numbers shift, so on the other side the same ones may be other objects.
            if (used && selection.picked) {
                return;
            }
        } catch (const Error&) {
            // It may name what only the other side has.
        }
    }
    if (!used) {
        unused_.emplace_back(selector);
    }
}

bool Rules::covers(const Scope& scope, Object object) const {
    if (scope.empty() || scope[matching_.serial(object)]) {
        return true;
    }
    // What was added counts as part of the object that it hangs from.
    std::optional<Object> holder = object;
    while (!matching_.paired(*holder)) {
        holder = holder->parent();
    }
    return scope[matching_.serial(*matching_.partner(*holder))];
}

bool Rules::ignores(Object object, std::optional<AttributeId> attribute) const {
    return (!ignored_objects_.empty() && covers(ignored_objects_, object)) ||
           std::ranges::any_of(ignored_attributes_, [&](const AttributeRule& rule) {
               return rule.attribute == attribute && covers(rule.scope, object);
           });
}

Weight Rules::weigh(Object object, std::optional<AttributeId> attribute, Weight built_in) const {
    const auto found = std::ranges::find_if(severities_, [&](const AttributeRule& rule) {
        return rule.attribute == attribute && covers(rule.scope, object);
    });
    return found == severities_.end() ? built_in : found->weight;
}

}  // namespace diffing
}  // namespace topofile
