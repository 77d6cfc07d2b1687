/* topofile for C, and for Fortran through ISO_C_BINDING.
 *
 * A function that can fail takes `topofile_error**` last. On failure it returns NULL or -1 and, unless that argument
 * is NULL, stores an error there, which the caller frees. On success it leaves the argument alone.
 * Returned `char*` text is the caller's, to be freed with topofile_string_free. So is a returned `char**` list, which
 * ends with NULL, to be freed with topofile_list_free. Every *_free takes NULL.
 * `options` is NULL, or a list of `NAME=VALUE` texts that ends with NULL. An unknown name is an error.
 * A struct never grows: what later releases add comes through new functions.
 * There is no global state, and topologies and plans never change, so any number of threads may read one at once.
 */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <topofile/export.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct topofile_topology topofile_topology;
typedef struct topofile_plan topofile_plan;
typedef struct topofile_error topofile_error;

/* Errors */

typedef enum topofile_error_kind {
    TOPOFILE_ERROR_IO,
    TOPOFILE_ERROR_BAD_SYNTAX,
    TOPOFILE_ERROR_BAD_VALUE,
    TOPOFILE_ERROR_TOO_NEW,
    TOPOFILE_ERROR_LIMIT,
    TOPOFILE_ERROR_BAD_SELECTOR,
    TOPOFILE_ERROR_BAD_REQUEST,
    TOPOFILE_ERROR_UNSUPPORTED,
    /** Out of memory, or a fault in the library. */
    TOPOFILE_ERROR_INTERNAL = 100
} topofile_error_kind;

TOPOFILE_API topofile_error_kind topofile_error_code(const topofile_error* error);
/** One line, valid until the error is freed. Ask only after a failure: NULL is the error of having no memory for one.
 */
TOPOFILE_API const char* topofile_error_message(const topofile_error* error);
TOPOFILE_API void topofile_error_free(topofile_error* error);
TOPOFILE_API void topofile_string_free(char* text);
TOPOFILE_API void topofile_list_free(char** list);

/* Topologies */

/** Opens any input: a topology file, a sysfs folder or archive, `live`, or `synthetic:DESCRIPTION`. */
TOPOFILE_API topofile_topology* topofile_load(const char* input, topofile_error** error);
/** The same, with options for `live`, a folder or an archive: `timeout=SECONDS`, and the settings that `topofile
 * probes` lists, such as `pci=off` or `pci.wake=on`. To see all that `topofile check` sees, give `counters=on` and
 * `nvidia_smi=on`. */
TOPOFILE_API topofile_topology* topofile_load_with(const char* input, const char* const* options,
                                                   topofile_error** error);
/** Reads the bytes of a topology file. */
TOPOFILE_API topofile_topology* topofile_parse(const char* bytes, size_t size, topofile_error** error);
/** Reads a sysfs folder or archive or, for NULL or "", this machine. */
TOPOFILE_API topofile_topology* topofile_capture(const char* root, topofile_error** error);
/** Replaces a file atomically: JSON for `.json`, and otherwise XML; compressed if the name then ends in `.gz` or the
 * like. A picture's extension is refused. Returns 0. */
TOPOFILE_API int topofile_save(const topofile_topology* topology, const char* file, topofile_error** error);
/** What was odd about the input, a line for each. Valid until the topology is freed. */
TOPOFILE_API const char* topofile_warnings(const topofile_topology* topology);
TOPOFILE_API void topofile_free(topofile_topology* topology);

/* Objects. They are named by selectors: `3b:00.0`, `mlx5_2`, `gpu:1`, `numa:0`, or a name that a user gave. */

/** The usual selector of the one object, such as `pci:0000:3b:00.0`. */
TOPOFILE_API char* topofile_find(const topofile_topology* topology, const char* selector, topofile_error** error);
/** How many objects an expression names, such as `gpu:all`, `pci:all` or `numa:1.nic`. */
TOPOFILE_API int topofile_count(const topofile_topology* topology, const char* expression, topofile_error** error);
/** The CPUs in or near those objects, as a list such as `0-3,8`. */
TOPOFILE_API char* topofile_cpus(const topofile_topology* topology, const char* expression, topofile_error** error);
/** The name that a user gave it; by default, a device's PCI address. */
TOPOFILE_API char* topofile_get_name(const topofile_topology* topology, const char* selector, topofile_error** error);
/** A new topology in which the object has this name. The old one stays as it is. */
TOPOFILE_API topofile_topology* topofile_set_name(const topofile_topology* topology, const char* selector,
                                                  const char* name, topofile_error** error);

/* Walking the tree. It starts at `machine`. */

/** The selectors of the objects that an expression names, in its order. */
TOPOFILE_API char** topofile_select(const topofile_topology* topology, const char* expression, topofile_error** error);
/** The selector of the object that holds it; empty for the machine. */
TOPOFILE_API char* topofile_parent(const topofile_topology* topology, const char* selector, topofile_error** error);
TOPOFILE_API char** topofile_children(const topofile_topology* topology, const char* selector, topofile_error** error);
/** The attributes that the object itself has, by the names that topofile_get takes. Its `name` is listed as `os_name`.
 */
TOPOFILE_API char** topofile_attributes(const topofile_topology* topology, const char* selector,
                                        topofile_error** error);
/** An attribute, or a derived property such as `kind` or `numa_node`, as `topofile query --get` prints it. Returns 1
 * and stores the text, or returns 0 and stores NULL where it is unknown. A misspelt name is an error. */
TOPOFILE_API int topofile_get(const topofile_topology* topology, const char* selector, const char* name, char** value,
                              topofile_error** error);
/** The same for one number, in the attribute's unit; a flag is 0 or 1. Where it is unknown, `value` is left alone. */
TOPOFILE_API int topofile_get_number(const topofile_topology* topology, const char* selector, const char* name,
                                     double* value, topofile_error** error);

/* Distance */

typedef enum topofile_path {
    TOPOFILE_PATH_X,
    TOPOFILE_PATH_NV,
    TOPOFILE_PATH_PIX,
    TOPOFILE_PATH_PXB,
    TOPOFILE_PATH_PHB,
    TOPOFILE_PATH_NODE,
    TOPOFILE_PATH_SYS
} topofile_path;

typedef struct topofile_distance_info {
    topofile_path path;
    uint32_t hops;
    /** An estimate. */
    double latency_ns;
    /** Of the narrowest link, or -1 if it is unknown. */
    double bandwidth_bytes_per_s;
} topofile_distance_info;

/** Fills `result`, and returns 0. */
TOPOFILE_API int topofile_distance(const topofile_topology* topology, const char* from, const char* to,
                                   topofile_distance_info* result, topofile_error** error);
/** What `topofile distance A B --explain` prints. */
TOPOFILE_API char* topofile_distance_text(const topofile_topology* topology, const char* from, const char* to,
                                          topofile_error** error);
/** `PIX` and the like, or NULL for another value. Not to be freed. */
TOPOFILE_API const char* topofile_path_name(topofile_path path);
/** The selector of the best `nic`, `gpu`, `numa` or `drive` for an object, never itself. Fails if there is none. */
TOPOFILE_API char* topofile_nearest(const topofile_topology* topology, const char* from, const char* sort,
                                    topofile_error** error);
/** The selectors of all others of that sort, the best first. */
TOPOFILE_API char** topofile_neighbors(const topofile_topology* topology, const char* from, const char* sort,
                                       topofile_error** error);
/** The selector of the best of that sort for a rank that is bound to `cpus`, a list such as `0-3,8`; NULL is where the
 * calling thread is bound. `turn` is the rank's place among the ranks that are near the same devices, and these take
 * them in turn. That is the local rank where ranks lie in blocks. Where they are dealt to N sockets or NUMA nodes in
 * turn, it is the local rank divided by N. Fails if there is none. */
TOPOFILE_API char* topofile_nearest_to_cpus(const topofile_topology* topology, const char* cpus, const char* sort,
                                            uint32_t turn, topofile_error** error);
/** The matrix of GPUs and NICs, ready to print. */
TOPOFILE_API char* topofile_matrix_text(const topofile_topology* topology, topofile_error** error);

/* Placement */

#define TOPOFILE_NO_GPUS (-1)

/** The options of `topofile place`. A member that is 0 or NULL has its default. */
typedef struct topofile_place_options {
    uint32_t threads;
    uint32_t smt;
    /** A number, or TOPOFILE_NO_GPUS. */
    int32_t gpus_per_rank;
    int32_t oversubscribe;
    const char* core_kind;
    /** `numa`, `package`, `l3`, `core` or `thread`. */
    const char* map_by;
    const char* bind_to;
    const char* restrict_to;
    const char* reserve;
} topofile_place_options;

/** One rank of a plan. All that it points at is valid until the plan is freed. */
typedef struct topofile_rank {
    uint32_t threads;
    uint32_t cpu_count;
    uint32_t numa_node_count;
    uint32_t gpu_count;
    uint32_t nic_count;
    uint32_t variable_count;
    /** The OS's numbers. */
    const uint32_t* cpus;
    const uint32_t* numa_nodes;
    /** Selectors. */
    const char* const* gpus;
    const char* const* nics;
    /** Each is `NAME=VALUE`. */
    const char* const* variables;
} topofile_rank;

/** `options` may be NULL. The plan may outlive the topology. */
TOPOFILE_API topofile_plan* topofile_place(const topofile_topology* topology, uint32_t ranks,
                                           const topofile_place_options* options, topofile_error** error);
/** NULL past the last rank. */
TOPOFILE_API const topofile_rank* topofile_plan_rank(const topofile_plan* plan, uint32_t rank);
/** `format` is `table`, `json`, `srun`, `rankfile`, `hydra`, `env` or `gres`; or `warnings`, for what the plan had to
 * assume or give up, a line for each. A `rankfile` or `gres` ends with its own warnings, as `#` comments. */
TOPOFILE_API char* topofile_plan_text(const topofile_plan* plan, const char* format, topofile_error** error);
TOPOFILE_API void topofile_plan_free(topofile_plan* plan);
/** Binds the calling thread, and all that it starts later, to these CPUs, and its memory to these NUMA nodes. Each is a
 * list such as `0-3,8`; NULL or an empty one leaves that binding as it is. Returns 0. A failure changes neither.
 * Every CPU must be allowed; of the nodes, the kernel takes those that are, if there is one. */
TOPOFILE_API int topofile_bind(const char* cpus, const char* numa_nodes, topofile_error** error);
/** The same, to the CPUs and NUMA nodes of one rank of a plan. */
TOPOFILE_API int topofile_plan_bind(const topofile_plan* plan, uint32_t rank, topofile_error** error);

/* Judging and writing */

/** Returns 0 if the two match, and 1 if a change is an error. Unless `report` is NULL, it gets the changes in `format`:
 * `text`, `json`, `junit`, `markdown`, `github`, `reason` or `prometheus`. */
TOPOFILE_API int topofile_diff(const topofile_topology* golden, const topofile_topology* other, const char* format,
                               char** report, topofile_error** error);
/** Returns 1 if a finding is an error, and otherwise 0. `report` and `format` are as for topofile_diff. The options
 * take one value each, and may repeat: `spec=FILE`, `since=INPUT`, `skip=RULE`, `waive=RULE=SELECTOR`,
 * `ignore=SELECTOR`; and `fail-on=warning` or `info`. */
TOPOFILE_API int topofile_check(const topofile_topology* topology, const char* const* options, const char* format,
                                char** report, topofile_error** error);
/** Returns 0 if an input is sound, and 1 if it has an error. Unless `report` is NULL, it gets every problem in
 * `format`: `text` or `json`. */
TOPOFILE_API int topofile_validate(const char* input, const char* format, char** report, topofile_error** error);
/** The bytes of a picture in `format`: `svg`, `png`, `pdf`, `html` or `text`. Unless `golden` is NULL, the changes
 * since that are marked. Unless `size` is NULL, it gets the length; a NUL follows the bytes. */
TOPOFILE_API char* topofile_render(const topofile_topology* topology, const topofile_topology* golden,
                                   const char* format, size_t* size, topofile_error** error);
/** The bytes of a topology in any `format`. Unless `warnings` is NULL, it gets a line for each thing that was left out.
 *   Files: `xml`, `json`, `hwloc2`, `hwloc3`, `nccl`; and `spec`, a draft.
 *   Slurm's gres.conf: `gres`; `gres-numa` or `gres-l3`, where Slurm takes those for sockets.
 *   What `topofile show` prints: `tree`, `summary`, `summary-json`, `cxl`, `cxl-json`.
 *   Distances: `matrix`, `matrix-csv`, `matrix-json`.
 *   Pictures: `svg`, `png`, `pdf`, `html`, `text`.
 * Only pictures take options: `view`, `fit`, `title` and `caption` as in `topofile render`, and a built-in `theme`. */
TOPOFILE_API char* topofile_write(const topofile_topology* topology, const char* format, const char* const* options,
                                  size_t* size, char** warnings, topofile_error** error);

#ifdef __cplusplus
}
#endif
