#pragma once
#include <string_view>

namespace topofile {

/// A system library that is loaded on first use, because linking it would slow the start of every command.
/// It stays loaded.
class SharedLibrary {
public:
    /// `purpose` completes the error "... needs libfoo.so.1", as in "writing PNG".
    SharedLibrary(const char* soname, std::string_view purpose);

    template <class Function>
    [[nodiscard]] Function* function(const char* name) const {
        return reinterpret_cast<Function*>(symbol(name));
    }

private:
    [[nodiscard]] void* symbol(const char* name) const;

    /// The static programs have their own loaders, and one needs none.
    [[maybe_unused]] void* handle_;
};

}  // namespace topofile

/// Declares a member that calls the C function of the same name in `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is declared here, not evaluated.
#define TOPOFILE_IMPORT(library, name) decltype(&::name) name = (library).function<decltype(::name)>(#name)
