#!/bin/sh
# The setup of the stream suite: stream-data.sh FOLDER LINK NETBENCH GENERATE_OPTION...
# Generates frames once, under FOLDER or if that is empty in the usual cache, and links to them.
set -eu
[ -z "$1" ] || export XDG_CACHE_HOME="$1"
link=$2 netbench=$3
shift 3
frames=$("$netbench" generate --format hdf5 --dtype uint32 --values counts "$@")
ln -s "$frames" "$link"
