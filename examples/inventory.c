/* Lists a machine's GPUs, NICs and drives, with where each one sits. Usage: inventory [INPUT] */
#include <stdio.h>
#include <topofile/topofile.h>

static const char* const columns[] = {"role", "product", "slot", "numa_node", "link", "serial", NULL};

static int print_device(const topofile_topology* topology, const char* device, topofile_error** error) {
    printf("%s", device);
    for (const char* const* name = columns; *name; ++name) {
        char* value = NULL;
        if (topofile_get(topology, device, *name, &value, error) < 0) {
            return -1;
        }
        printf("\t%s", value ? value : "-");
        topofile_string_free(value);
    }
    char* parent = topofile_parent(topology, device, error);
    const int status = parent ? 0 : -1;
    printf("\t%s\n", parent ? parent : "-");
    topofile_string_free(parent);
    return status;
}

int main(int argc, char** argv) {
    topofile_error* error = NULL;
    topofile_topology* topology = topofile_load(argc > 1 ? argv[1] : "live", &error);
    char** devices = topology ? topofile_select(topology, "gpu:all nic:all drive:all", &error) : NULL;

    int failed = !devices;
    for (char** device = devices; !failed && *device; ++device) {
        failed = print_device(topology, *device, &error) != 0;
    }
    if (failed) {
        fprintf(stderr, "inventory: %s\n", topofile_error_message(error));
    }
    topofile_list_free(devices);
    topofile_error_free(error);
    topofile_free(topology);
    return failed ? 2 : 0;
}
