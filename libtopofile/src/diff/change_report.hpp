#pragma once
#include <topofile/report.hpp>

#include "base/json_writer.hpp"
#include "base/report_table.hpp"

/// A change as the reports of `diff` and `fleet` show it.
namespace topofile {

/// The whole `brief` of a part that went or came, where there is no more to say.
[[nodiscard]] constexpr std::string_view bare_brief(ChangeKind kind) {
    return kind == ChangeKind::removed ? "missing" : kind == ChangeKind::added ? "added" : "";
}

/// The end of a summary, if there are any names. `side` says whose file is older: `one side is`.
[[nodiscard]] std::string never_looked_for_text(std::string_view side, const std::vector<std::string>& names);
/// The fields of one element of a `changes` array.
JsonWriter& write_change(JsonWriter& json, const Change& change);
[[nodiscard]] ReportRow row_of(const Change& change);

}  // namespace topofile
