// Takes the place of the library's loader in the static program, which can load nothing.
#include <string>
#include <topofile/diagnostics.hpp>

#include "base/shared_library.hpp"

namespace topofile {

SharedLibrary::SharedLibrary(const char* /*soname*/, std::string_view purpose) : handle_(nullptr) {
    throw Error(
        ErrorCode::unsupported,
        std::string(purpose) +
            " needs `topofile capture`; topofile-capture handles only folders, plain files and plain tar snapshots");
}

void* SharedLibrary::symbol(const char* /*name*/) const { return handle_; }

}  // namespace topofile
