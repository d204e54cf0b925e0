#include "modules/genicam/find.h"

#include "modules/genicam/failure.h"

#include <arpa/inet.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

/* Aravis keeps one list of cameras for each kind of link, without a lock. */
static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;

static ArvInterface *usb_interface(void) {
#if ARAVIS_HAS_USB
    return arv_uv_interface_get_instance();
#else
    return NULL;
#endif
}

/* Aravis's own way to an address broadcasts if the camera is silent. Here the routing table names the
 * interface, as connecting a datagram socket sends nothing. */
static int open_at(struct in_addr address, ArvDevice **device, rp_error *error) {
    enum { CONTROL_PORT = 3956 };
    struct sockaddr_in there = {.sin_family = AF_INET, .sin_port = htons(CONTROL_PORT), .sin_addr = address},
                       here;
    int probe = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool has_route = probe >= 0 && connect(probe, (struct sockaddr *)&there, sizeof there) == 0 &&
                     getsockname(probe, (struct sockaddr *)&here, &(socklen_t){sizeof here}) == 0;
    int number = errno;
    if (probe >= 0)
        close(probe);
    if (!has_route)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s; give one of this machine's interfaces an address in its subnet",
                       strerror(number));
    GInetAddress *ours = g_inet_address_new_from_bytes((uint8_t *)&here.sin_addr, G_SOCKET_FAMILY_IPV4);
    GInetAddress *theirs = g_inet_address_new_from_bytes((uint8_t *)&address, G_SOCKET_FAMILY_IPV4);
    GError *problem = NULL;
    *device = arv_gv_device_new(ours, theirs, &problem);
    g_object_unref(ours);
    g_object_unref(theirs);
    if (rp_genicam_check(&problem, "reach a camera there", error) == RP_OK)
        return RP_OK;
    rp_error_append(error, "; `rigpipe devices --network` lists the cameras");
    return RP_ERROR_INVALID;
}

/* RP_AGAIN if the interface's list lacks the name. Aravis would pass such a name to DNS. */
static int open_listed(ArvInterface *interface, const char *name, ArvDevice **device, rp_error *error) {
    const char *found = NULL;
    for (unsigned i = 0; i < arv_interface_get_n_devices(interface); i++) {
        const char *id = arv_interface_get_device_id(interface, i);
        const char *physical = arv_interface_get_device_physical_id(interface, i);
        if (g_strcmp0(name, id) != 0 &&
            g_strcmp0(name, arv_interface_get_device_serial_nbr(interface, i)) != 0 &&
            (!physical || g_ascii_strcasecmp(name, physical) != 0))
            continue;
        if (found)
            return rp_fail(error, RP_ERROR_INVALID,
                           "both %s and %s go by that name; give an ID or an address", found, id);
        found = id;
    }
    if (!found)
        return RP_AGAIN;
    GError *problem = NULL;
    *device = arv_interface_open_device(interface, found, &problem);
    RP_TRY(rp_genicam_check(&problem, "open it", error));
    return *device ? RP_OK : RP_AGAIN;
}

static int open_named(const char *name, const rp_log *log, ArvDevice **device, rp_error *error) {
    ArvInterface *usb = usb_interface(), *network = arv_gv_interface_get_instance();
    int status = RP_AGAIN;
    if (usb) {
        arv_interface_update_device_list(usb);
        status = open_listed(usb, name, device, error);
    }
    if (status != RP_AGAIN)
        return status;
    /* One lookup serves a whole rig. */
    if (open_listed(network, name, device, error) == RP_OK)
        return RP_OK;
    rp_log_write(log, RP_NOTE, "looking for %s by a broadcast on every network; genicam:ADDRESS needs none",
                 name);
    arv_interface_update_device_list(network);
    if ((status = open_listed(network, name, device, error)) != RP_AGAIN)
        return status;
    rp_error_set(error, "no camera on USB or the network has that ID, serial number or MAC address");
    for (unsigned i = 0; i < arv_interface_get_n_devices(network); i++)
        rp_error_append(error, "%s %s", i ? "," : "; the network has",
                        arv_interface_get_device_id(network, i));
    rp_error_append(error, "; see `rigpipe devices --network`");
    return RP_ERROR_INVALID;
}

int rp_genicam_open(const char *name, const rp_log *log, ArvCamera **camera, rp_error *error) {
    ArvDevice *device = NULL;
    struct in_addr address;
    int status;
    if (inet_pton(AF_INET, name, &address) == 1) {
        status = open_at(address, &device, error);
    } else {
        pthread_mutex_lock(&lists_lock);
        status = open_named(name, log, &device, error);
        pthread_mutex_unlock(&lists_lock);
    }
    RP_TRY(status);
    GError *problem = NULL;
    *camera = arv_camera_new_with_device(device, &problem);
    g_object_unref(device);
    return rp_genicam_check(&problem, "read its description", error);
}

static void add_cameras(ArvInterface *interface, const char *place, GPtrArray *strings) {
    arv_interface_update_device_list(interface);
    for (unsigned i = 0; i < arv_interface_get_n_devices(interface); i++) {
        const char *facts[] = {arv_interface_get_device_id(interface, i),
                               arv_interface_get_device_serial_nbr(interface, i),
                               place ? place : arv_interface_get_device_address(interface, i)};
        for (int j = 0; j < RP_COUNT(facts); j++)
            g_ptr_array_add(strings, g_strdup(facts[j] ? facts[j] : ""));
    }
}

char **rp_genicam_list(void) {
    GPtrArray *strings = g_ptr_array_new();
    pthread_mutex_lock(&lists_lock);
    if (usb_interface())
        add_cameras(usb_interface(), "USB", strings);
    add_cameras(arv_gv_interface_get_instance(), NULL, strings);
    pthread_mutex_unlock(&lists_lock);
    g_ptr_array_add(strings, NULL);
    return (char **)g_ptr_array_free(strings, FALSE);
}
