#include "storage/read_hint.h"

#include "storage/location.h"

#include <fcntl.h>
#include <unistd.h>

void bg_local_will_read(const char *location) {
    const char *path = bg_location_local_path(location);
    const int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (descriptor >= 0) {
        (void)posix_fadvise(descriptor, 0, 0, POSIX_FADV_WILLNEED);
        close(descriptor);
    }
}
