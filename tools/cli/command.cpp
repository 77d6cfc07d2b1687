#include "cli/command.hpp"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>
#include <topofile/diagnostics.hpp>
#include <utility>

namespace topofile::cli {
namespace {

constinit const Registration* last_registered = nullptr;

}  // namespace

const std::vector<std::string>& Arguments::values(std::string_view name) const {
    static const std::vector<std::string> none;
    const auto found = values_.find(name);
    return found != values_.end() ? found->second : none;
}

std::optional<std::string> Arguments::value(std::string_view name) const {
    return flag(name) ? std::optional(values(name).back()) : std::nullopt;
}

const std::string& Arguments::at(std::string_view name) const {
    if (!flag(name)) {
        throw Error(ErrorCode::bad_request, fmt::format("{} is required", name));
    }
    return values(name).back();
}

std::optional<std::uint64_t> Arguments::number(std::string_view name, std::uint64_t least, std::uint64_t most) const {
    if (!flag(name)) {
        return std::nullopt;
    }
    const std::string& text = at(name);
    std::uint64_t parsed = 0;
    const auto [stop, status] = std::from_chars(text.data(), text.data() + text.size(), parsed);
    if (status != std::errc{} || stop != text.data() + text.size() || parsed < least || parsed > most) {
        const auto origin = origins_.find(name);
        throw Error(ErrorCode::bad_request, origin != origins_.end() ? origin->second.back() : Location(),
                    fmt::format("{}: expected a whole number from {} to {}, found \"{}\"", name, least, most, text));
    }
    return parsed;
}

void Arguments::vet(std::string_view name, const std::function<void(const std::string&)>& use) const {
    const auto origins = origins_.find(name);
    for (std::size_t index = 0; origins != origins_.end() && index < values(name).size(); ++index) {
        try {
            use(values(name)[index]);
        } catch (const Error& error) {
            throw Error(error.code(), origins->second.at(index), error.what());
        }
    }
}

Registration::Registration(int rank, std::string_view name, std::string_view summary, Command (*define)()) noexcept
    : rank(rank), name(name), summary(summary), define(define), next(std::exchange(last_registered, this)) {}

std::vector<const Registration*> registered_commands() {
    std::vector<const Registration*> commands;
    for (const Registration* command = last_registered; command != nullptr; command = command->next) {
        commands.push_back(command);
    }
    std::ranges::sort(commands, {},
                      [](const Registration* command) { return std::pair(command->rank, command->name); });
    return commands;
}

}  // namespace topofile::cli
