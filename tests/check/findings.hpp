#pragma once
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <topofile/check.hpp>

#include "support/rule_findings.hpp"
#include "support/support.hpp"
#include "support/xml_parts.hpp"

namespace topofile::test {

inline std::vector<std::string> found(std::string_view rule, const std::string& xml,
                                      std::string_view attributes = R"(source="sysfs")") {
    return rule_findings(rule, machine_with(xml, attributes));
}

inline auto only(const std::string& start, const std::string& part) {
    return testing::ElementsAre(testing::AllOf(testing::StartsWith(start + ' '), testing::HasSubstr(part)));
}

inline std::string link(double speed, unsigned width, double max_speed = 32, unsigned max_width = 16) {
    return fmt::format(R"(link_speed="{}" link_width="{}" max_link_speed="{}" max_link_width="{}")", speed, width,
                       max_speed, max_width);
}

inline std::string on_node_0(std::string_view functions) {
    return two_sockets() + host_bridge(0, R"(numa_node="0")", functions);
}

inline std::string in_slot(const std::string& port_link, const std::string& card) {
    return on_node_0(pci("00:01.0", a_bridge, port_link, card));
}

}  // namespace topofile::test
