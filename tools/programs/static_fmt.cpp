// Debian ships no static {fmt}. Compiled without optimisation, this file emits every function that formatting needs.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace topofile::cli {

std::string use_all_of_fmt(fmt::string_view pattern, fmt::format_args arguments) {
    std::string out = fmt::vformat(pattern, arguments);
    fmt::vformat_to(std::back_inserter(out), pattern, arguments);
    return out;
}

}  // namespace topofile::cli
