#!/bin/sh
# The setup of the stream suite: stream-data.sh FOLDER LINK NETBENCH GENERATE_OPTION...
# Generates frames once, under FOLDER or if that is empty in the usual cache, and links to them.
# If NETBENCH_STREAM_PATH names the user's own file or folder, it links to that instead.
set -eu
[ -z "$1" ] || export XDG_CACHE_HOME="$1"
link=$2 netbench=$3
shift 3
if [ -n "${NETBENCH_STREAM_PATH-}" ]; then
	frames=$(realpath -e -- "$NETBENCH_STREAM_PATH")
	exec ln -s "$frames" "$link"
fi
set -- --format hdf5 --dtype uint32 --values counts "$@"
# In a build without HDF5, the reader says so and skips the case.
"$netbench" generate --check "$@" || exit $(($? == 3 ? 0 : 2))
frames=$("$netbench" generate "$@")
ln -s "$frames" "$link"
