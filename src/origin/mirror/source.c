#include "origin/mirror/source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "origin/mirror/signatures.h"

int mirror_source_steer(struct mirror_source *source, const char *path, struct error *err)
{
	source->notes_fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	/* With its room set aside, a full disk cannot crash those who write to the mapping. */
	if (source->notes_fd < 0 ||
	    (errno = posix_fallocate(source->notes_fd, 0, sizeof(struct steering))) ||
	    lseek(source->notes_fd, 0, SEEK_END) < 0 || !(source->steering = steering_map(path)))
		return error_system(err, "cannot write %s: %m", path);
	source->steering->origin_port = (uint16_t)source->own_port;
	source->steering->offline = source->offline;
	return 0;
}

void mirror_source_close(struct mirror_source *source)
{
	upstream_free(take(source->upstream));
	signatures_forget(&source->signers);
	map_free(&source->served);
	steering_unmap(&source->steering);
	close_descriptor(&source->notes_fd);
	close_descriptor(&source->journal_fd);
	mirror_close(&source->mirror);
}
