#include "capture/files/folder_words.h"

static const char *const words[] = {
    [RP_MEANS_CAMERA] =
        "cam|camera|left|right|front|rear|back|top|bottom|centre|center|side|north|south|east|west|"
        "rgb|color|colour|mono|ir|nir|swir|lwir|thermal|red|green|blue",
    [RP_MEANS_WORK] = "out|output|outputs|result|results|process|processed|log|logs|tmp|temp|cache|cal|calib|"
                      "calibration|config|notes|docs|misc|labels|masks|darks|flats|bias|biases|masters",
    [RP_MEANS_SENSOR] = "lidar|velodyne|ouster|livox|hesai|lms|ldmrs|radar|sonar|pcd|points|pointcloud|"
                        "pointclouds|imu|gps|gnss|oxts|ppkraw|eventlog|timestamps",
};

static rp_folder_meaning scan_words(rp_span name, rp_folder_meaning *lowest) {
    rp_folder_meaning highest = RP_MEANS_NOTHING;
    *lowest = RP_MEANS_SENSOR;
    for (const char *at = name.text, *limit = rp_span_end(name); at < limit; at++) {
        const char *start = at;
        while (at < limit && rp_is_letter(*at))
            at++;
        if (at == start)
            continue;
        char word[16];
        rp_span_copy(rp_span_between(start, at), word, sizeof word);
        rp_folder_meaning meaning = RP_MEANS_SENSOR;
        while (meaning && rp_choice_index(words[meaning], word) < 0)
            meaning--;
        highest = meaning > highest ? meaning : highest;
        *lowest = meaning < *lowest ? meaning : *lowest;
        at--;
    }
    return highest;
}

rp_folder_meaning rp_meaning_of(rp_span name) {
    rp_folder_meaning lowest;
    return scan_words(name, &lowest);
}

bool rp_is_camera_name(rp_span name) {
    rp_folder_meaning lowest;
    return scan_words(name, &lowest) == RP_MEANS_CAMERA && lowest == RP_MEANS_CAMERA;
}
