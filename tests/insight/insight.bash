# shellcheck shell=bash
# What these tests share: $DATA holds `big` (2 MiB) and the files 1 to 32 (1,000 bytes each).

setup_file() {
	export DATA=$BATS_FILE_TMPDIR/data
	mkdir "$DATA"
	head -c 2097152 /dev/urandom >"$DATA/big"
	head -c 32000 /dev/urandom | split -b 1000 -a 2 --numeric-suffixes=1 - "$DATA/"
	for n in {1..9}; do mv "$DATA/0$n" "$DATA/$n"; done
}

setup() {
	common_setup
	need_root
}

teardown() {
	common_teardown
}

# write_suite ORIGIN_SETTINGS COMMAND...: ./s.json, with one case named `get`.
write_suite() {
	printf '%s\n' "${@:2}" | jq -Rn --arg root "$DATA" --argjson origin "$1" \
		'{origin: ($origin + {root: $root}), cases: [{name: "get", command: [inputs]}]}' >s.json
}

# measure ORIGIN_SETTINGS COMMAND...
measure() {
	write_suite "$@"
	track s.json >out 2>&1 || fail "$(cat out)"
}

# finding RULE COLUMN, of the last run.
finding() {
	sql "SELECT $2 FROM findings WHERE rule = '$1' AND run_id = (SELECT max(run_id) FROM results)"
}
