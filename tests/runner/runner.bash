# shellcheck shell=bash
# What the runner's tests share. Needs common.bash.

export MISBEHAVE=$BUILD/tests/runner/misbehave

setup() {
	common_setup
	ulimit -c 0
}

teardown() {
	common_teardown
	[[ -z ${OPEN_FOLDER-} ]] || rm -rf "$OPEN_FOLDER"
}

# last COLUMNS [VIEW]: those of the newest run.
last() {
	sql "SELECT $1 FROM ${2:-results} WHERE run_id = (SELECT max(run_id) FROM results)"
}

# The runner has two ways to hold a tree: a cgroup with root, and its guard alone without.
with_root() {
	as_root "$BUILD/netbench" "$@"
}

# Sets WITHOUT_ROOT to a netbench command that has none. As root, that takes a folder that
# `nobody` can reach, so the test moves there.
prepare_without_root() {
	WITHOUT_ROOT=(netbench)
	((EUID == 0)) || return 0
	OPEN_FOLDER=$(mktemp -d -p /tmp)
	chmod 777 "$OPEN_FOLDER"
	cp "$BUILD"/{netbench,netbench-serve,libnetbench-probe.so} "$MISBEHAVE" "$OPEN_FOLDER"
	cd "$OPEN_FOLDER" || return
	MISBEHAVE=$OPEN_FOLDER/misbehave
	WITHOUT_ROOT=(setpriv --reuid=65534 --regid=65534 --clear-groups
		env -u SUDO_UID "HOME=$OPEN_FOLDER" "TMPDIR=$OPEN_FOLDER" ./netbench)
}

without_root() {
	"${WITHOUT_ROOT[@]}" "$@"
}

# is_gone PID_FILE: a zombie that init has yet to reap counts as gone.
is_gone() {
	local pid
	[[ -s $1 ]] || fail "no process wrote $1" || return
	while read -r pid; do
		[[ $(ps -o stat= -p "$pid") =~ ^(Z|$) ]] || return
	done <"$1"
}

# one_case KEYS: writes suite.json with one case of these JSON members.
one_case() {
	echo "{\"cases\": [{\"name\": \"one\", $1}]}" >suite.json
}
