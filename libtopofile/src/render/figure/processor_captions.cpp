#include <algorithm>
#include <array>
#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/affinity.hpp"
#include "model/describe.hpp"
#include "model/devices.hpp"
#include "model/likeness.hpp"
#include "model/selector.hpp"
#include "render/figure/captions.hpp"
#include "render/figure/words.hpp"

namespace topofile::drawing {
namespace {

constexpr std::size_t most_numbered_tiles = 16;
constexpr std::size_t most_tiles = 256;

std::string in_gigahertz(std::uint64_t megahertz) {
    return format_rounded(static_cast<double>(megahertz) / 1000) + " GHz";
}

/// The position that a ghost had may be another's now. The OS's numbers are not handed on.
bool has_stale_number(const Part& part) {
    constexpr KindSet numbered_by_os{Kind::numa, Kind::cpu};
    return part.ghost && !numbered_by_os.contains(part.objects.front().kind());
}

/// `Core 3` for one object. For several it is `Core × 8`, and their numbers, `#0-47`, are returned.
std::string write_title(Part& part, const std::string& noun) {
    const Object first = part.objects.front();
    if (part.objects.size() == 1) {
        part.caption.title = has_stale_number(part) ? noun : fmt::format("{} {}", noun, selector_number(first));
        return "";
    }
    CpuSet numbers;
    for (const Object object : part.objects) {
        numbers.add(selector_number(object));
    }
    part.caption.title = with_copies(noun, part);
    return "#" + number_list(numbers);
}

}  // namespace

void caption_core(const Outliner& outliner, Part& part) {
    const Object core = part.objects.front();
    const auto kind = kind_of_core(core);
    const std::string_view otherwise = part.tone == Tone::small_core ? "slower" : "";
    std::string type = kind ? capitalized(std::string(kind->get(attr::core_type).value_or(otherwise))) : "";
    std::ranges::replace(type, '_', '-');
    Caption& caption = part.caption;
    const std::string range = write_title(part, type.empty() ? noun_of(core) : type + " " + to_lower(noun_of(core)));
    const CpuSet cpus = all_cpus_of(part.objects);
    const bool numbered_alike = range == "#" + number_list(cpus);
    caption.aside = core.kind() == Kind::core ? phrases({numbered_alike ? "" : range, cpu_list(cpus)}) : range;

    std::vector<std::string> facts;
    for (const Object cache : children_of_kind(core, Kind::cache)) {
        if (!outliner.hides(cache)) {
            facts.emplace_back(trim(cache_name(cache) + " " + bytes_of(cache, attr::cache_size)));
        }
    }
    if (const auto clocks = clock_extremes(part.objects)) {
        facts.push_back(from_to(in_gigahertz(clocks->least), in_gigahertz(clocks->most)));
    } else if (kind && type.empty()) {
        facts.push_back(kind->selector());
    }
    if (part.copies > most_numbered_tiles && core.cpus().size() > 1) {
        facts.push_back(count_of(core.cpus().size(), "thread"));
    }
    caption.lines.push_back(phrases(facts));
    for (std::size_t index = 0; part.copies > 1 && part.copies <= most_tiles && index < part.copies; ++index) {
        // With a bare comma, two CPUs would read as one large number.
        const std::string cpus = part.copies <= most_numbered_tiles ? number_list(part.objects[index].cpus()) : "";
        caption.tiles.push_back(fmt::to_string(fmt::join(split(cpus, ','), ", ")));
    }
}

void caption_level(Part& part) {
    const Object object = part.objects.front();
    std::string range = write_title(part, noun_of(object));
    if (const auto size = object.get(attr::cache_size)) {
        // A cache is known by its size more than by its number.
        part.caption.title = with_copies(format_bytes(*size) + " " + noun_of(object), part);
        range = range.empty() && !has_stale_number(part) ? fmt::format("#{}", selector_number(object)) : range;
    }
    part.caption.aside = phrases({range, model_of(object), text_of(object, attr::name),
                                  part.children.empty() ? cpu_list(all_cpus_of(part.objects)) : ""});
}

void caption_node(Part& part) {
    const Object node = part.objects.front();
    const std::string range = write_title(part, noun_of(node));
    const auto bytes = memory_extremes(part.objects);
    const std::string size = bytes ? from_to(format_bytes(bytes->least), format_bytes(bytes->most)) : "";
    const std::string amount = node.get(attr::memory) == 0U
                                   ? "no memory"
                                   : std::string(trim(size + " " + memory_kind_name(text_of(node, attr::memory_kind))));
    const CpuSet cpus = all_cpus_of(part.objects);
    part.caption.aside = phrases({amount, range, cpus.empty() ? "no CPUs" : cpu_list(cpus)});
    for (const Object cache : children_of_kind(node, Kind::memory_cache)) {
        part.caption.lines.push_back(phrases({"Memory-side cache", bytes_of(cache, attr::cache_size)}));
    }
    std::vector<std::string> backers;
    for (const Object object : part.objects) {
        for (const Object backer : follow_all(object, attr::backed_by)) {
            backers.push_back(role_selector(backer).value_or(backer.selector()));
        }
    }
    if (!backers.empty() && part.children.empty()) {
        part.caption.lines.push_back("On " + name_list(backers));
    }
}

void caption_dimm(Part& part) {
    const Object dimm = part.objects.front();
    const std::string range = write_title(part, noun_of(dimm));
    const auto speed = dimm.get(attr::configured_speed);
    part.caption.aside = phrases(
        {bytes_of(dimm, attr::size), text_of(dimm, attr::technology), speed ? fmt::format("{} MT/s", *speed) : "",
         range.empty() && dimm.get(attr::slot) != part.caption.title ? text_of(dimm, attr::slot) : range});
}

}  // namespace topofile::drawing
