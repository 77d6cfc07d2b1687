#include <cstdlib>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <regex>

#include "format/format_support.hpp"
#include "format/generated_files.hpp"
#include "model/values.hpp"
#include "support/random_topology.hpp"

namespace topofile::test {
namespace {

using testing::HasSubstr;

std::filesystem::path schema_file(std::string_view extension, unsigned minor) {
    return source_file(fmt::format("schemas/topofile-{}.{}.{}", format_major, minor, extension));
}

void expect_current(const std::filesystem::path& file, const std::string& generated) {
    if (std::getenv("TOPOFILE_REWRITE") != nullptr) {
        write_file(file, generated);
    }
    EXPECT_TRUE(read_text(file) == generated)
        << file << " has drifted from the tables; run format_tests with TOPOFILE_REWRITE=1";
}

TEST(GeneratedFiles, MatchTheTables) {
    expect_current(schema_file("xsd", format_minor), xml_schema(format_minor));
    expect_current(schema_file("schema.json", format_minor), json_schema(format_minor));
    expect_current(source_file("docs/attributes.md"), attribute_reference());
}

/// A row without its `since`, or a change to a released row, would make an older version mean something else.
TEST(GeneratedFiles, TheTablesStillGiveEachReleasedSchema) {
    const auto without_prose = [](const std::string& schema) {
        return std::regex_replace(schema, std::regex(R"re(<xs:documentation>[^<]*|"description": "([^"\\]|\\.)*")re"),
                                  "");
    };
    for (unsigned minor = 0; minor < format_minor; ++minor) {
        EXPECT_TRUE(without_prose(read_text(schema_file("xsd", minor))) == without_prose(xml_schema(minor)));
        EXPECT_TRUE(without_prose(read_text(schema_file("schema.json", minor))) == without_prose(json_schema(minor)));
    }
}

/// Each prints a line `NAME validates` or `NAME fails to validate` for every such file in the folder.
std::string judge_xml(const TempDir& folder, unsigned minor) {
    return shell(fmt::format("xmllint --noout --schema '{}' *.xml", schema_file("xsd", minor).native()), folder.path())
        .err;
}

std::string judge_json(const TempDir& folder, unsigned minor) {
    folder.write("judge.py", R"(
import json, sys, jsonschema
schema = json.load(open(sys.argv[1], encoding="utf-8"))
jsonschema.Draft7Validator.check_schema(schema)
for name in sys.argv[2:]:
    errors = [e.message for e in jsonschema.Draft7Validator(schema).iter_errors(json.load(open(name, encoding="utf-8")))]
    print(name, "fails to validate" if errors else "validates", *errors[:1], file=sys.stderr)
)");
    return shell(fmt::format("/usr/bin/python3 judge.py '{}' *.json", schema_file("schema.json", minor).native()),
                 folder.path())
        .err;
}

void expect_accepted(const std::map<std::string, Topology>& topologies) {
    std::array<TempDir, format_minor + 1> folders;
    for (const auto& [name, topology] : topologies) {
        const TempDir& folder = folders.at(minor_version_of(topology.machine()));
        folder.write(name + ".xml", written(topology, Format::xml));
        folder.write(name + ".json", written(topology, Format::json));
    }
    std::string verdicts;
    for (unsigned minor = 0; minor <= format_minor; ++minor) {
        verdicts += judge_xml(folders.at(minor), minor) + judge_json(folders.at(minor), minor);
    }
    for (const auto& [name, topology] : topologies) {
        EXPECT_THAT(verdicts, HasSubstr(name + ".xml validates"));
        EXPECT_THAT(verdicts, HasSubstr(name + ".json validates"));
    }
}

TEST(Schemas, AcceptRandomMachinesFromEveryFormat) {
    std::map<std::string, Topology> topologies;
    for (std::uint64_t seed = 0; seed < 3; ++seed) {
        topologies.emplace(fmt::format("own{}", seed), random_topology(seed));
        topologies.emplace(fmt::format("nccl{}", seed), parsed(written(random_topology(seed), Format::nccl)));
    }
    expect_accepted(topologies);
}

TEST(Schemas, AcceptEveryFixtureAndSoDoesValidate) {
    std::map<std::string, Topology> topologies;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(fixture(""))) {
        const auto extension = entry.path().extension();
        const bool by_other_tools = entry.path().parent_path().extension() == ".truth";
        if ((extension == ".xml" || extension == ".json") && !by_other_tools) {
            EXPECT_THAT(messages(validate(entry.path())), testing::IsEmpty()) << entry.path();
            topologies.emplace(entry.path().stem(), open(entry.path()));
        }
    }
    ASSERT_FALSE(topologies.empty());
    expect_accepted(topologies);
}

struct Mistake {
    std::string_view name;
    std::string_view right_xml;
    std::string_view wrong_xml;
    std::string_view right_json;
    std::string_view wrong_json;
};

constexpr std::array<Mistake, 12> mistakes{{
    {"unit", R"(memory="68719476736")", R"(memory="64GB")", R"("memory": 68719476736)", R"("memory": "64GB")"},
    {"negative", R"(ranks="2")", R"(ranks="-2")", R"("ranks": 2)", R"("ranks": -2)"},
    {"range", R"( link_width="16")", R"( link_width="65")", R"("link_width": 16)", R"("link_width": 65)"},
    {"hex", "0x15b3", "0x115b3", "0x15b3", "0x115b3"},
    {"choice", "write_back", "sometimes", "write_back", "sometimes"},
    {"set", R"("6-7")", R"("6-65536")", R"("6-7")", R"("6-65536")"},
    {"address", R"("0000:40:03.0")", R"("0000:40:03.8")", R"("0000:40:03.0")", R"("0000:40:03.8")"},
    {"attribute", "sector_size", "sectors", "sector_size", "sectors"},
    {"element", "<misc ", "<fan ", R"("misc")", R"("fan")"},
    {"place", "<drm ", "<cxl_window ", R"("drm")", R"("cxl_window")"},
    {"required", R"(<cpu id="5")", "<cpu", R"("kind": "cpu", "id": 5)", R"("kind": "cpu")"},
    {"version", R"(topofile version="1.0")", R"(topofile version="one")", R"("topofile": "1.0")",
     R"("topofile": "one")"},
}};

TEST(Schemas, RejectEachKindOfMistakeAndSoDoesValidate) {
    const std::string xml = read_text(fixture("format-1.0/everything.xml"));
    const std::string json = read_text(fixture("format-1.0/everything.json"));
    const TempDir folder;
    std::vector<std::filesystem::path> files;
    for (const Mistake& mistake : mistakes) {
        const std::string name(mistake.name);
        files.push_back(folder.write(name + ".xml", replaced(xml, mistake.right_xml, mistake.wrong_xml)));
        files.push_back(folder.write(name + ".json", replaced(json, mistake.right_json, mistake.wrong_json)));
    }
    const std::string verdicts = judge_xml(folder, 0) + judge_json(folder, 0);
    for (const std::filesystem::path& file : files) {
        EXPECT_THAT(verdicts, HasSubstr(file.filename().native() + " fails to validate"));
        EXPECT_THAT(validate(file), testing::Contains(testing::Field(&Diagnostic::severity, Severity::error))) << file;
    }
}

}  // namespace
}  // namespace topofile::test
