/* Prints the mean of every frame: means samples/shots */
#include <rigpipe/rigpipe.h>
#include <stdio.h>

static void print_message(void *user, int level, const char *message) {
    (void)user;
    if (level != RP_NOTE)
        fprintf(stderr, "%s\n", message);
}

static int print_means(rp_set *set) {
    rp_list_view list = {.size = sizeof list};
    int status;
    for (int i = 0; (status = rp_set_list(set, i, &list)) == RP_OK; i++) {
        const rp_channel_stats *stats = list.records;
        for (int channel = 0; channel < list.count; channel++)
            printf("%s %d %.3f\n", list.camera, channel, stats[channel].mean);
    }
    return status == RP_END ? RP_OK : status;
}

int main(int argc, char **argv) {
    rp_context *context = rp_context_new();
    if (!context)
        return 1;
    rp_context_on_message(context, print_message, NULL);
    rp_source *source = NULL;
    int status = rp_context_set(context, "pipeline", "stats");
    if (status == RP_OK)
        status = rp_source_open(context, (const char *const *)argv + 1, argc - 1, &source);
    rp_set *set;
    while (status == RP_OK && (status = rp_source_read(source, -1, &set)) == RP_OK) {
        status = print_means(set);
        rp_set_release(set);
    }
    if (status != RP_END)
        fprintf(stderr, "%s\n", rp_context_error(context));
    rp_source_close(source);
    rp_context_free(context);
    return status != RP_END;
}
