#!/bin/sh
# stream-files.sh PATH COMMAND...: runs the command on the file, or on the folder's HDF5 files.
set -eu
path=$(realpath -- "$1")
shift
[ -d "$path" ] || exec "$@" "$path"
words=$#
for file in "$path"/*.h5 "$path"/*.hdf5 "$path"/*.nxs "$path"/*.nwb; do
	[ ! -f "$file" ] || set -- "$@" "$file"
done
[ $# -eq "$words" ] || exec "$@"
echo "$path has no file whose name ends in .h5, .hdf5, .nxs or .nwb" >&2
exit 2
