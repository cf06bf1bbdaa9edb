#pragma once

/* Marks `info` with the version of each library that the stores and codecs use. */
void mark_library_versions(void);
