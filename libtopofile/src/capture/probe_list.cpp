#include <fmt/format.h>
#include <topofile/capture.hpp>

#include "base/columns.hpp"
#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "capture/settings.hpp"

namespace topofile {
namespace {

using sysfs::Parameter;
using sysfs::Probe;
using sysfs::Settings;

std::string_view type_name(ProbeSetting::Type type) {
    using enum ProbeSetting::Type;
    return type == on_off ? "on|off" : type == number ? "number" : "file";
}

const std::string& setting_of(const Settings& settings, const Probe& probe, const Parameter& parameter) {
    return settings.text(fmt::format("{}.{}", probe.name, parameter.name));
}

std::string as_text(const Settings& settings) {
    std::vector<Row> rows{{"PROBE", "PRIORITY", "SETTING", "READS"}};
    for (const Probe& probe : sysfs::probes()) {
        const std::string name(probe.name);
        rows.push_back({name, std::to_string(probe.priority), settings.text(name), std::string(probe.help)});
        for (const Parameter& parameter : probe.parameters) {
            const std::string& value = setting_of(settings, probe, parameter);
            const std::string_view fallback = parameter.fallback.empty() ? "none" : parameter.fallback;
            rows.push_back({fmt::format("  {}", parameter.name), "", value.empty() ? "-" : printable(value),
                            fmt::format("{} [{}, default {}]", parameter.help, type_name(parameter.type), fallback)});
        }
    }
    return aligned(rows);
}

std::string as_json(const Settings& settings) {
    JsonWriter json;
    json.begin_object().key("probes").begin_array();
    for (const Probe& probe : sysfs::probes()) {
        json.begin_object().field("name", probe.name).field("priority", probe.priority);
        json.field("enabled", settings.on(std::string(probe.name))).field("help", probe.help);
        json.key("parameters").begin_array();
        for (const Parameter& parameter : probe.parameters) {
            json.begin_object().field("name", parameter.name).field("type", type_name(parameter.type));
            json.field("value", std::string_view(setting_of(settings, probe, parameter)));
            json.field("default", parameter.fallback).field("help", parameter.help).end_object();
        }
        json.end_array().end_object();
    }
    return json.end_array().end_object().finish();
}

}  // namespace

std::string format_probes(const std::map<std::string, std::string>& settings, ReportFormat format) {
    const Settings checked(settings);
    return format == ReportFormat::json ? as_json(checked) : as_text(checked);
}

}  // namespace topofile
