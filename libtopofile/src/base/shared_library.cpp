#include "base/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <topofile/diagnostics.hpp>

namespace topofile {

SharedLibrary::SharedLibrary(const char* soname, std::string_view purpose)
    : handle_(::dlopen(soname, RTLD_LAZY | RTLD_LOCAL)) {
    if (handle_ == nullptr) {
        throw Error(ErrorCode::unsupported, fmt::format("{} needs {}: {}", purpose, soname, ::dlerror()));
    }
}

void* SharedLibrary::symbol(const char* name) const {
    void* const address = ::dlsym(handle_, name);
    if (address == nullptr) {
        throw Error(ErrorCode::unsupported, fmt::format("a system library is too old: it lacks {}", name));
    }
    return address;
}

}  // namespace topofile
