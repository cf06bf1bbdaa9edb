# shellcheck shell=bash
# What the native reader's tests share. Needs common.bash.

setup() {
	common_setup
	unset CURL_CA_BUNDLE "${!AWS_ACCESS@}" "${!AWS_SE@}" "${!AWS_ENDPOINT@}" "${!AWS_RE@}" \
		"${!AWS_DEFAULT@}" "${!AWS_CONTAINER@}" "${!AWS_WEB@}" AWS_PROFILE
}

teardown() {
	common_teardown
}

checksum() {
	netbench read "$@" | tail -n 1
}

# cube NAME [OPTION]...: 8 chunks, or with --shards 32,32,32 one shard of 8.
cube() {
	netbench generate --format zarr3 --shape 32,32,32 --chunks 16,16,16 "$@" >/dev/null
}

# refuses STATUS TEXT COMMAND...: netbench prints one line, which holds TEXT, and nothing else.
refuses() {
	local status=0 said
	said=$(netbench "${@:3}" 2>&1) || status=$?
	assert_contains "$said" "$2"
	refute_contains "$said" $'\n'
	assert_equal "$status" "$1"
}

# Serves the current folder as cloud_mock.py does, at $CLOUD and for s3:// too.
start_cloud() {
	background "$PYTHON" "$ROOT/tests/native/cloud_mock.py" >cloud.url
	wait_until test -s cloud.url
	CLOUD=$(<cloud.url)
	export AWS_ENDPOINT_URL=$CLOUD
}
