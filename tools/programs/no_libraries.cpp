// Takes the place of the library's loader in topofile-capture, which can load nothing.
#include <string>
#include <topofile/diagnostics.hpp>

#include "base/shared_library.hpp"

namespace topofile {

SharedLibrary::SharedLibrary(const char* /*soname*/, std::string_view purpose) : handle_(nullptr) {
    throw Error(
        ErrorCode::unsupported,
        std::string(purpose) + " needs `topofile capture`; topofile-capture reads no archives and compresses nothing");
}

void* SharedLibrary::symbol(const char* /*name*/) const { return handle_; }

}  // namespace topofile
