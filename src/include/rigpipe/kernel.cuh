/* For users' CUDA kernels: those that the stage `kernel` compiles, which need not include this, and those
 * that a program launches on a set's table. */
#ifndef RIGPIPE_KERNEL_CUH
#define RIGPIPE_KERNEL_CUH

#include <rigpipe/launch.h>

#ifndef __CUDACC_RTC__
#include <stdio.h>
#endif

/* Stops the kernel, and so fails the run. */
__device__ inline void rp_require(bool condition, const char *complaint) {
    if (!condition) {
        printf("rigpipe: %s\n", complaint);
        __trap();
    }
}

/* Whether the camera has a frame in this set, with such a pixel. */
__device__ inline bool rp_has_pixel(const rp_frame_info &info, int x, int y) {
    return info.present && (unsigned)x < (unsigned)info.width && (unsigned)y < (unsigned)info.height;
}

/* Row y of a frame. The channels of pixel x begin at index x * info.channels. Rows are padded, so row y does
 * not begin at y * width. Stops the kernel if the samples are of another size than T. */
template <class T> __device__ inline T *rp_row(T *frame, const rp_frame_info &info, int y) {
    rp_require(RP_TYPE_SIZE(info.type) == sizeof(T), "rp_row: the frame's samples are of another type");
    return (T *)((const char *)frame + (long long)y * info.pitch);
}

/* Makes an empty list in `bytes` of memory that is aligned to 16, with as many records as fit. Call it on one
 * thread, before any appends. */
template <class Record> __device__ inline rp_list *rp_list_begin(void *memory, unsigned long long bytes) {
    rp_require(bytes >= sizeof(rp_list), "rp_list_begin: the memory is too small for a list");
    rp_list *list = (rp_list *)memory;
    *list = {0, (unsigned)min((bytes - sizeof(rp_list)) / sizeof(Record), 0xffffffffull), sizeof(Record)};
    return list;
}

template <class Record> __device__ inline Record *rp_list_records(rp_list *list) {
    rp_require(list->record_size == sizeof(Record), "the list holds records of another size");
    return (Record *)(list + 1);
}

/* How many records are stored. Call it in a later launch than the one that appends. */
__device__ inline unsigned rp_list_count(const rp_list *list) {
    return (unsigned)min(list->found, (unsigned long long)list->capacity);
}

/* Safe on any number of threads at once. A full list counts the record, stores nothing, and gives false. */
template <class Record> __device__ inline bool rp_list_append(rp_list *list, const Record &record) {
    Record *records = rp_list_records<Record>(list);
    unsigned long long place = atomicAdd(&list->found, 1ull);
    if (place < list->capacity)
        records[place] = record;
    return place < list->capacity;
}

#endif
