/* --download: a whole copy of the file, to read in its place. */
#pragma once

#include "cases/native/read/reading.h"

/* Makes `path`, which must not exist, in phase `download`; then phase `open` resumes. */
int download_file(struct reading *reading, const char *path, struct error *err);
