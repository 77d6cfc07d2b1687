/* Prints the NIC that each GPU should use. Usage: nearest_nic [INPUT] */
#include <stdio.h>
#include <topofile/topofile.h>

static int print_pair(const topofile_topology* topology, int number, topofile_error** error) {
    char gpu[32];
    snprintf(gpu, sizeof gpu, "gpu:%d", number);

    topofile_distance_info distance;
    char* nic = topofile_nearest(topology, gpu, "nic", error);
    const int status = nic ? topofile_distance(topology, gpu, nic, &distance, error) : -1;
    if (status == 0) {
        printf("%s -> %s: %s", gpu, nic, topofile_path_name(distance.path));
        if (distance.bandwidth_bytes_per_s >= 0) {
            printf(", %.1f GB/s", distance.bandwidth_bytes_per_s / 1e9);
        }
        printf("\n");
    }
    topofile_string_free(nic);
    return status;
}

int main(int argc, char** argv) {
    topofile_error* error = NULL;
    topofile_topology* topology = topofile_load(argc > 1 ? argv[1] : "live", &error);
    const int gpus = topology ? topofile_count(topology, "gpu:all", &error) : -1;

    int failed = gpus < 0;
    for (int number = 0; number < gpus && !failed; ++number) {
        failed = print_pair(topology, number, &error) != 0;
    }
    if (failed) {
        fprintf(stderr, "nearest_nic: %s\n", topofile_error_message(error));
    }
    topofile_error_free(error);
    topofile_free(topology);
    return failed ? 2 : 0;
}
