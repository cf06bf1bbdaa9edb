# shellcheck shell=bash
# What the runner's tests share. Needs common.bash.

export MISBEHAVE=$BUILD/tests/runner/misbehave

setup() {
	common_setup
	ulimit -c 0
}

teardown() {
	common_teardown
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
	prepare_nobody
	cp "$MISBEHAVE" .
	MISBEHAVE=$PWD/misbehave
	WITHOUT_ROOT=("${NOBODY[@]:1}" ./netbench) # Without as_root, so that it is a program.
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
