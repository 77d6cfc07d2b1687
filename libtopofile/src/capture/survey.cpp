#include "capture/survey.hpp"

#include <fmt/format.h>

namespace topofile::sysfs {

Dir Survey::cpu_dir(std::uint32_t cpu) const { return root / fmt::format("sys/devices/system/cpu/cpu{}", cpu); }

const NumaNode* Survey::node(std::optional<std::uint64_t> id) const {
    const auto found = id ? nodes.find(*id) : nodes.end();
    return found != nodes.end() ? &found->second : nullptr;
}

const PciFunction* Survey::function(std::optional<PciAddress> address) const {
    const auto found = address ? functions.find(*address) : functions.end();
    return found != functions.end() ? &found->second : nullptr;
}

const PciFunction* Survey::owner_of(Dir device) const {
    for (; device; device = device.parent()) {
        if (const PciFunction* const found = function(PciAddress::parse(device.name()))) {
            return found;
        }
    }
    return nullptr;
}

ObjectBuilder mark_unread(ObjectBuilder object, std::string_view topic, std::string_view reason) {
    const ObjectBuilder unread = object.add(Kind::unread);
    unread.set(attr::topic, topic);
    unread.set(attr::reason, reason);
    return unread;
}

}  // namespace topofile::sysfs
