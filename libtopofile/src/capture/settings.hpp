#pragma once
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "capture/registry.hpp"

namespace topofile::sysfs {

/// The value of every probe's switch and parameters, by names such as `pci` and `pci.wake`.
class Settings {
public:
    using Values = std::map<std::string, std::string>;

    /// What is not `given` has its default. Throws Error for an unknown name, or a value of the wrong type.
    explicit Settings(const Values& given);

    [[nodiscard]] const std::string& text(const std::string& name) const { return values_.at(name); }
    [[nodiscard]] bool on(const std::string& name) const { return text(name) == "on"; }
    [[nodiscard]] std::uint64_t number(const std::string& name) const;

    /// What a replay must repeat: all that is not at its default, but for the paths of this machine.
    [[nodiscard]] Values for_replay() const { return from_replay(values_); }
    /// Those of a snapshot's settings that this version can take from it.
    [[nodiscard]] static Values from_replay(const Values& recorded);

private:
    Values values_;
};

}  // namespace topofile::sysfs
