#include "model/versions.hpp"

#include <fmt/format.h>
#include <topofile/version.hpp>

#include "model/store.hpp"

namespace topofile {

std::string library_version() { return TOPOFILE_VERSION; }

std::string format_version() { return fmt::format("{}.{}", format_major, format_minor); }

unsigned minor_version_of(Object any) { return detail::Internals::store(any).minor_version; }

unsigned reader_version_of(Object any) {
    return static_cast<unsigned>(detail::Internals::store(any).objects.front().get(attr::reader_version).value_or(0));
}

unsigned since_of(Object object) {
    const Topic* const topic = object.kind() == Kind::unread ? topic_of(object) : nullptr;
    const auto stated = static_cast<unsigned>(object.get(attr::since_reader).value_or(0));
    return std::max({spec_of(object.kind()).since, stated, topic != nullptr ? topic->since : 0});
}

}  // namespace topofile
