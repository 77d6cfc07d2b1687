#pragma once
// With `abi2` an ordinary namespace, the old names are free to be declared as they were.
#define TOPOFILE_INLINE
#include <topofile/capture.hpp>
#include <topofile/check.hpp>
#include <topofile/diff.hpp>
#include <topofile/distance.hpp>
#include <topofile/fleet.hpp>
#include <topofile/io.hpp>
#include <topofile/placement.hpp>
#include <topofile/query.hpp>
#include <topofile/render.hpp>
#include <topofile/show.hpp>
#include <tuple>

/// Names a struct's successor, and lists the fields that both have.
#define TOPOFILE_GREW_INTO(name, ...) \
    using Grown = abi2::name;         \
    static auto fields(auto& it) { return std::tie(__VA_ARGS__); }

/// The structs that programs built with 1.0.0 pass and expect. Their layouts never change.
namespace topofile {

struct Change {
    ChangeKind kind;
    Severity severity;
    std::string object;
    std::string new_object;
    std::string attribute;
    std::optional<std::string> old_value;
    std::optional<std::string> new_value;
    std::string message;
    std::string brief;
    TOPOFILE_GREW_INTO(Change, it.kind, it.severity, it.object, it.new_object, it.attribute, it.old_value, it.new_value,
                       it.message, it.brief)
};

struct Finding {
    std::string rule;
    Severity severity;
    std::string object;
    std::string message;
    std::string brief;
    std::string why;
    std::string advice;
    TOPOFILE_GREW_INTO(Finding, it.rule, it.severity, it.object, it.message, it.brief, it.why, it.advice)
};

struct ReportOptions {
    ReportFormat format;
    Severity fail_on;
    bool color;
    std::string subject;
    TOPOFILE_GREW_INTO(ReportOptions, it.format, it.fail_on, it.color, it.subject)
};

struct CaptureOptions {
    std::filesystem::path root;
    std::map<std::string, std::string> settings;
    bool anonymize;
    bool snapshot;
    TOPOFILE_GREW_INTO(CaptureOptions, it.root, it.settings, it.anonymize, it.snapshot)
};

struct CaptureResult {
    Topology topology;
    std::string host_name;
    std::string snapshot;
    std::vector<std::string> log;
    TOPOFILE_GREW_INTO(CaptureResult, it.topology, it.host_name, it.snapshot, it.log)
};

struct CheckOptions {
    std::vector<std::string> skip;
    TOPOFILE_GREW_INTO(CheckOptions, it.skip)
};

struct TOPOFILE_API Health {
    std::vector<Finding> findings;
    std::vector<std::string> checked;
    std::vector<UncheckedRule> unchecked;
    std::vector<std::string> skipped;
    [[nodiscard]] bool fails(Severity level) const;
    TOPOFILE_GREW_INTO(Health, it.findings, it.checked, it.unchecked, it.skipped)
};

struct DiffOptions {
    bool strict;
    std::vector<std::string> ignore;
    std::vector<std::string> ignore_attributes;
    std::map<std::string, std::optional<Severity>> severities;
    MemoryTolerance memory_tolerance;
    TOPOFILE_GREW_INTO(DiffOptions, it.strict, it.ignore, it.ignore_attributes, it.severities, it.memory_tolerance)
};

struct TOPOFILE_API Diff {
    std::vector<Change> changes;
    std::vector<Change> not_compared;
    std::size_t ignored;
    std::vector<std::string> unused_ignores;
    [[nodiscard]] bool matches(Severity fail_on) const;
    TOPOFILE_GREW_INTO(Diff, it.changes, it.not_compared, it.ignored, it.unused_ignores)
};

struct Distance {
    Object from;
    Object to;
    PathClass path;
    std::vector<Hop> hops;
    double latency_ns;
    std::optional<double> bytes_per_s;
    std::vector<std::string> notes;
    TOPOFILE_GREW_INTO(Distance, it.from, it.to, it.path, it.hops, it.latency_ns, it.bytes_per_s, it.notes)
};

struct DistanceOptions {
    DistanceFormat format;
    bool explain;
    MatrixCell cell;
    TOPOFILE_GREW_INTO(DistanceOptions, it.format, it.explain, it.cell)
};

struct Golden {
    std::string name;
    Topology topology;
    TOPOFILE_GREW_INTO(Golden, it.name, it.topology)
};

struct FleetOptions {
    std::vector<Golden> goldens;
    DiffOptions rules;
    std::vector<std::string> expect;
    bool names_from_files;
    unsigned threads;
    std::function<void(std::size_t, std::size_t)> progress;
    TOPOFILE_GREW_INTO(FleetOptions, it.goldens, it.rules, it.expect, it.names_from_files, it.threads, it.progress)
};

struct NodeGroup {
    std::vector<FleetNode> nodes;
    std::string hardware;
    std::string golden;
    std::optional<std::size_t> against;
    std::vector<Change> changes;
    std::optional<Severity> severity;
    TOPOFILE_GREW_INTO(NodeGroup, it.nodes, it.hardware, it.golden, it.against, it.changes, it.severity)
};

struct TOPOFILE_API Fleet {
    std::vector<NodeGroup> groups;
    std::vector<UnreadableFile> unreadable;
    std::vector<std::string> missing;
    [[nodiscard]] bool fails(Severity level) const;
    [[nodiscard]] std::string odd_hosts(Severity level) const;
    TOPOFILE_GREW_INTO(Fleet, it.groups, it.unreadable, it.missing)
};

struct SaveOptions {
    std::optional<Format> format;
    std::map<PciAddress, PciAddress> bus_map;
    TOPOFILE_GREW_INTO(SaveOptions, it.format, it.bus_map)
};

struct PlaceOptions {
    std::uint32_t ranks;
    std::optional<std::uint32_t> threads;
    std::optional<std::uint32_t> smt;
    std::string core_kind;
    std::optional<std::uint32_t> gpus_per_rank;
    std::optional<CpuLevel> map_by;
    CpuLevel bind_to;
    std::string restrict_to;
    std::string reserve;
    bool oversubscribe;
    TOPOFILE_GREW_INTO(PlaceOptions, it.ranks, it.threads, it.smt, it.core_kind, it.gpus_per_rank, it.map_by,
                       it.bind_to, it.restrict_to, it.reserve, it.oversubscribe)
};

struct Rank {
    std::uint32_t rank;
    CpuSet cpus;
    CpuSet numa_nodes;
    std::vector<Object> cores;
    std::uint32_t threads;
    std::vector<Object> gpus;
    std::vector<Object> nics;
    TOPOFILE_GREW_INTO(Rank, it.rank, it.cpus, it.numa_nodes, it.cores, it.threads, it.gpus, it.nics)
};

struct PlanOptions {
    PlanFormat format;
    std::string host;
    TOPOFILE_GREW_INTO(PlanOptions, it.format, it.host)
};

struct QueryOptions {
    QueryFormat format;
    std::vector<std::string> attributes;
    TOPOFILE_GREW_INTO(QueryOptions, it.format, it.attributes)
};

struct RenderOptions {
    PictureFormat format;
    Theme theme;
    PictureView view;
    std::string title;
    bool fold;
    bool all_io;
    std::vector<Object> only;
    std::vector<std::string> hide;
    std::vector<Object> highlights;
    std::optional<Topology> golden;
    std::vector<Change> changes;
    std::vector<Finding> findings;
    std::vector<Rank> plan;
    double scale;
    unsigned columns;
    bool ascii;
    TOPOFILE_GREW_INTO(RenderOptions, it.format, it.theme, it.view, it.title, it.fold, it.all_io, it.only, it.hide,
                       it.highlights, it.golden, it.changes, it.findings, it.plan, it.scale, it.columns, it.ascii)
};

struct ShowOptions {
    ShowView view;
    bool json;
    bool color;
    bool fold;
    bool all_devices;
    TOPOFILE_GREW_INTO(ShowOptions, it.view, it.json, it.color, it.fold, it.all_devices)
};

}  // namespace topofile
