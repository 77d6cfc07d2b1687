#include "capture/settings.hpp"

#include <array>
#include <fmt/format.h>

#include "base/lists.hpp"
#include "base/text.hpp"

namespace topofile {

std::vector<ProbeSetting> probe_settings() {
    std::vector<ProbeSetting> all;
    for (const sysfs::Probe& probe : sysfs::probes()) {
        all.push_back({.name = std::string(probe.name),
                       .fallback = probe.on_request ? "off" : "on",
                       .help = std::string(probe.help)});
        for (const sysfs::Parameter& parameter : probe.parameters) {
            all.push_back({.name = fmt::format("{}.{}", probe.name, parameter.name),
                           .type = parameter.type,
                           .fallback = std::string(parameter.fallback),
                           .help = std::string(parameter.help)});
        }
    }
    return all;
}

namespace sysfs {
namespace {

struct Spelling {
    std::string_view word;
    bool on = false;
};
constexpr std::array<Spelling, 8> switch_spellings{
    {{"on", true}, {"true", true}, {"yes", true}, {"1", true}, {"off"}, {"false"}, {"no"}, {"0"}}};

/// In its one spelling, or nullopt if it is not of that type.
std::optional<std::string> normalized(ProbeSetting::Type type, std::string_view value) {
    if (type == ProbeSetting::Type::file) {
        return std::string(value);
    }
    const std::string word = to_lower(trim(value));
    if (type == ProbeSetting::Type::number) {
        const auto number = parse_unsigned(word);
        return number ? std::optional(std::to_string(*number)) : std::nullopt;
    }
    const Spelling* const spelling = row_with(switch_spellings, &Spelling::word, word);
    return spelling != nullptr ? std::optional<std::string>(spelling->on ? "on" : "off") : std::nullopt;
}

}  // namespace

Settings::Settings(const Values& given) {
    const std::vector<ProbeSetting> known = probe_settings();
    const auto names = mapped(known, [](const ProbeSetting& setting) { return std::string_view(setting.name); });
    for (const ProbeSetting& setting : known) {
        const auto found = given.find(setting.name);
        const auto value = found != given.end() ? normalized(setting.type, found->second) : setting.fallback;
        if (!value) {
            throw Error(ErrorCode::bad_request,
                        fmt::format("probe setting {}: expected {}, found {}", setting.name,
                                    setting.type == ProbeSetting::Type::number ? "a whole number" : "on or off",
                                    in_quotes(found->second)));
        }
        values_.emplace(setting.name, *value);
    }
    for (const auto& [name, value] : given) {
        if (!values_.contains(name)) {
            throw Error(ErrorCode::bad_request,
                        fmt::format("unknown probe setting {}{}", in_quotes(name), did_you_mean(name, names)));
        }
    }
}

std::uint64_t Settings::number(const std::string& name) const { return parse_unsigned(text(name)).value(); }

Settings::Values Settings::from_replay(const Values& recorded) {
    Values usable;
    for (const ProbeSetting& setting : probe_settings()) {
        const auto found = recorded.find(setting.name);
        if (found != recorded.end() && found->second != setting.fallback && setting.type != ProbeSetting::Type::file &&
            normalized(setting.type, found->second)) {
            usable.insert(*found);
        }
    }
    return usable;
}

}  // namespace sysfs
}  // namespace topofile
