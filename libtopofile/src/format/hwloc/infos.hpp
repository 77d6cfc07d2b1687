#pragma once
#include <optional>
#include <pugixml.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "base/problems.hpp"
#include "model/builder.hpp"

namespace topofile::hwloc {

/// The `<info>` children of an element. A reader takes those that it has a special use for, and gives the rest to
/// the object.
class Infos {
public:
    struct Info {
        std::string_view name;
        std::string_view value;
        Offset at = no_offset;
    };

    /// Adds those of `element`.
    void read(pugi::xml_node element, Problems& problems);

    [[nodiscard]] std::span<const Info> all() const { return items_; }
    [[nodiscard]] std::optional<std::string_view> find(std::string_view name) const;
    std::optional<std::string_view> take(std::string_view name);
    /// Takes the infos that `wanted` returns true for.
    template <class Predicate>
    void take_if(Predicate wanted) {
        std::erase_if(items_, wanted);
    }
    /// Takes those with these names, as records. A name that repeats starts the next record.
    [[nodiscard]] std::vector<Infos> take_records(std::span<const std::string_view> names);

    /// Takes the infos `topofile.PART.ATTRIBUTE`, which describe an object that has no element of its own.
    void give_part(std::string_view part, ObjectBuilder object, Problems& problems);
    /// Takes them all: as attributes where there is one, and otherwise as `info` objects.
    void give_to(ObjectBuilder object, Problems& problems);

private:
    void give_attributes(std::string_view prefix, ObjectBuilder object, Problems& problems);

    std::vector<Info> items_;
};

void keep_info(ObjectBuilder object, std::string_view name, std::string_view value, Offset at = no_offset);

}  // namespace topofile::hwloc
