#include "check/policy.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "check/rules.hpp"
#include "model/devices.hpp"
#include "model/select/selection.hpp"

namespace topofile::health {
namespace {

/// The table's own spelling of a name that a user typed.
std::string_view rule_named(std::string_view typed) {
    std::string name = to_lower(trim(typed));
    std::ranges::replace(name, '_', '-');
    std::vector<std::string_view> names = mapped(rule_table(), &Rule::name);
    names.push_back(spec_rule);
    if (const auto found = std::ranges::find(names, name); found != names.end()) {
        return *found;
    }
    const std::string hint = did_you_mean(name, names);
    throw Error(ErrorCode::bad_request, fmt::format("no rule is called {}{}", in_quotes(typed),
                                                    hint.empty() ? "; --list-rules lists them" : hint));
}

/// The objects that a selector names on one machine, and all below them.
class Scope {
public:
    Scope(const Topology& topology, std::string_view selector)
        : topology_(topology), selector_(to_lower(trim(selector))), inside_(topology.objects().size()) {
        Doubts doubts;
        for (const Object object : objects_named(topology, selector, doubts)) {
            const Object top = doubts.picked && object.kind() != Kind::port ? card_called(object) : object;
            std::fill_n(inside_.begin() + top.index(), top.descendants().size() + 1, true);
        }
    }

    /// A fault that several objects suffer from is covered only with them all, or at its cause.
    [[nodiscard]] bool covers(const Finding& finding) const {
        const auto holds = [&](const std::string& selector) {
            const auto object = topology_.find(selector);
            return object && inside_[object->index()];
        };
        // The slot of a lost card names nothing any more.
        const bool by_slot = !finding.location.slot.empty() && selector_ == "slot:" + to_lower(finding.location.slot);
        return by_slot || holds(finding.object) ||
               (!finding.related.empty() && std::ranges::all_of(finding.related, holds));
    }

private:
    const Topology& topology_;
    std::string selector_;
    /// By `Object::index`.
    std::vector<bool> inside_;
};

}  // namespace

Policy::Policy(const CheckOptions& options) : ignores_(options.ignore) {
    for (const auto& [rule, severity] : options.severities) {
        severities_[rule_named(rule)] = severity;
    }
    for (const std::string& rule : options.skip) {
        severities_[rule_named(rule)] = std::nullopt;
    }
    for (const std::string& text : options.waive) {
        const std::size_t equals = text.find('=');
        if (equals == std::string::npos || trim(std::string_view(text).substr(equals + 1)).empty()) {
            throw Error(
                ErrorCode::bad_request,
                fmt::format("a waiver is RULE=SELECTOR, such as port-down=mlx5_2/1; found {}", in_quotes(text)));
        }
        waivers_.push_back(
            {.text = text, .rule = rule_named(text.substr(0, equals)), .selector = text.substr(equals + 1)});
        vet_expression(waivers_.back().selector);
    }
    std::ranges::for_each(ignores_, vet_expression);
}

bool Policy::skips(std::string_view rule) const {
    const auto setting = severities_.find(rule);
    return setting != severities_.end() && !setting->second;
}

std::vector<std::string> Policy::waivers_for(bool rules, bool specs) const {
    std::vector<std::string> texts;
    for (const Waiver& waiver : waivers_) {
        if ((waiver.rule == spec_rule ? specs : rules) && !skips(waiver.rule)) {
            texts.push_back(waiver.text);
        }
    }
    return texts;
}

void Policy::apply(const Topology& topology, std::vector<Finding>& findings, Exemptions& exemptions) const {
    if (findings.empty()) {
        return;
    }
    const std::string rule = findings.front().rule;
    std::vector<Scope> scopes;
    const auto is_covered = [&](const Finding& finding) {
        return std::ranges::any_of(scopes, [&](const Scope& scope) { return scope.covers(finding); });
    };
    for (const Waiver& waiver : waivers_) {
        if (waiver.rule == rule) {
            const Scope& scope = scopes.emplace_back(topology, waiver.selector);
            if (std::ranges::any_of(findings, [&](const Finding& finding) { return scope.covers(finding); })) {
                std::erase(exemptions.unused_waivers, waiver.text);
            }
        }
    }
    exemptions.waived += std::erase_if(findings, is_covered);
    scopes = mapped(ignores_, [&](const std::string& selector) { return Scope(topology, selector); });
    exemptions.ignored += std::erase_if(findings, is_covered);
    if (const auto setting = severities_.find(rule); setting != severities_.end()) {
        for (Finding& finding : findings) {
            finding.severity = *setting->second;
        }
    }
}

std::vector<std::string> Policy::unused_ignores(const Topology& topology) const {
    std::vector<std::string> unused;
    for (const std::string& selector : ignores_) {
        Doubts doubts;
        if (objects_named(topology, selector, doubts).empty() && !doubts.absent.empty()) {
            unused.push_back(selector);
        }
    }
    return unused;
}

}  // namespace topofile::health
