#include "reports/samples.hpp"

#include <fmt/format.h>
#include <topofile/diff.hpp>
#include <topofile/query.hpp>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "model/values.hpp"

namespace topofile::test {

std::string sample(std::string_view names) {
    std::string text;
    for (const std::string_view name : words(names)) {
        text += read_text(fixture("reports") / name);
    }
    return text;
}

std::string whole_ticket() {
    return sample(
        "lspci.txt dmidecode.txt lscpu.txt numactl.txt nvidia-smi-q.txt topo-m.txt nvlink-s.txt nvlink-R.txt");
}

Topology report(const std::string& text) {
    Diagnostics warnings;
    Topology topology = parse(text, "ticket", warnings);
    EXPECT_THAT(messages(warnings), IsEmpty());
    return topology;
}

std::vector<std::string> warnings_of(const std::string& text) {
    Diagnostics warnings;
    std::ignore = parse(text, "ticket", warnings);
    return mapped(warnings, [](const Diagnostic& warning) { return to_string(warning); });
}

std::string refusal_of(const std::string& text) {
    return error_of([&] { std::ignore = warnings_of(text); });
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    EXPECT_NE(text.find(from), std::string::npos) << from;
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
    return text;
}

std::string without(std::string text, std::string_view from, std::string_view to) {
    const std::size_t start = text.find(from);
    return text.erase(start, to.empty() ? std::string::npos : text.find(to, start) - start);
}

std::vector<std::string> rows(const Topology& topology, std::string_view selector, std::string_view names) {
    return mapped(select(topology, selector), [&](Object object) {
        const auto spelled = [&](std::string_view name) {
            const Value* const value = object.attribute(name);
            return name == "parent"   ? object.parent()->selector()
                   : value != nullptr ? format_value(*attribute_named(name), *value)
                                      : "-";
        };
        return fmt::to_string(fmt::join(mapped(words(names), spelled), " "));
    });
}

std::vector<std::string> changes(const Topology& golden, const Topology& input, Severity least) {
    std::vector<std::string> lines;
    Diff result = diff(golden, input, {});
    std::ranges::move(result.not_compared, std::back_inserter(result.changes));
    for (const Change& change : result.changes) {
        if (change.severity >= least) {
            lines.push_back(fmt::format("{}: {}", change.object, change.message));
        }
    }
    return lines;
}

std::string as_xml(const Topology& topology) {
    Diagnostics losses;
    return serialize(topology, {}, losses);
}

}  // namespace topofile::test
