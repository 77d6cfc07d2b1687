#include "capture/source/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.hpp"

namespace topofile::sysfs {

MappedFile::MappedFile(const char* path) {
    const FileDescriptor file(::open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    struct stat status {};
    if (!file || ::fstat(file.get(), &status) != 0) {
        return;
    }
    const auto size = static_cast<std::size_t>(status.st_size);
    if (void* const start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0); start != MAP_FAILED) {
        start_ = start;
        size_ = size;
    }
}

MappedFile::~MappedFile() {
    if (start_ != nullptr) {
        ::munmap(start_, size_);
    }
}

const char* system_pci_ids() {
    // Where Debian, Red Hat and SUSE keep it.
    for (const char* const path : {"/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids", "/usr/share/pci.ids"}) {
        if (::access(path, R_OK) == 0) {
            return path;
        }
    }
    return "";
}

}  // namespace topofile::sysfs
