// Takes the place of the library's loader in topofile-static, which has libarchive linked in and can load nothing.
#include <archive.h>
#include <archive_entry.h>
#include <map>
#include <string>
#include <topofile/diagnostics.hpp>

#include "base/shared_library.hpp"

namespace topofile {

SharedLibrary::SharedLibrary(const char* soname, std::string_view purpose) : handle_(nullptr) {
    if (!std::string_view(soname).starts_with("libarchive.")) {
        throw Error(ErrorCode::unsupported,
                    std::string(purpose) + " needs Cairo, and this static topofile has none; write SVG instead");
    }
}

void* SharedLibrary::symbol(const char* name) const {
    static const std::map<std::string_view, void*> functions{
#define FUNCTION(name) {#name, reinterpret_cast<void*>(&::name)},
#include "base/archive_functions.def"
#undef FUNCTION
    };
    return functions.at(name);
}

}  // namespace topofile
