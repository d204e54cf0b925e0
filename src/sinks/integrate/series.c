#include "sinks/integrate/series.h"

#include "core/grow.h"
#include "sinks/origin.h"

#include <stdlib.h>

int rp_series_add(rp_file_series *list, const rp_frame_ref *frame, rp_error *error) {
    if (!frame->path)
        return RP_OK;
    rp_series_file *grown = rp_grow(list->files, list->series.count, &list->capacity, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    list->files = grown;
    grown[list->series.count++] = (rp_series_file){frame->path, frame->page};
    return RP_OK;
}

static void visit_files(const rp_frame_series *series, rp_frame_visitor *visitor, void *user) {
    const rp_file_series *list = (const rp_file_series *)series;
    for (int64_t i = 0; i < series->count; i++) {
        rp_reader *reader = rp_try_frame(list->files[i].path, list->files[i].page);
        visitor(reader, user);
        rp_reader_close(reader);
    }
}

void rp_series_finish(rp_file_series *list, bool is_sum) {
    double first = 0, total = 0;
    bool are_equal = true, are_known = true;
    for (int64_t i = 0; i < list->series.count && are_known; i++) {
        rp_reader *reader = rp_try_frame(list->files[i].path, list->files[i].page);
        double exposure = reader ? rp_reader_tags(reader).exposure : 0;
        if (!reader && i == 0) /* a file that is gone must cost only the tags, not the stack */
            list->series.count = 0;
        rp_reader_close(reader);
        first = i ? first : exposure;
        total += exposure;
        are_equal &= exposure == first;
        are_known = exposure > 0;
    }
    double merged = is_sum ? total : are_equal ? first : 0;
    list->series.exposure = are_known ? merged : 0;
    list->series.keeps_exposure = list->series.exposure == first;
    list->series.visit = visit_files;
}

void rp_series_free(rp_file_series *list) {
    free(list->files);
}
