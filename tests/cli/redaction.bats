#!/usr/bin/env bats
# What reaches the database: no secret, and everything else. tests/base/redact_test.c has each rule.
# shellcheck disable=SC2016 # The cases' own shells expand these.
load ../common
setup() { common_setup; }
teardown() { common_teardown; }

refute_stored() {
	sql .dump >dump.sql
	run -1 grep -a "$1" dump.sql netbench.db
}

@test "secrets that only a child process or a traceback shows are not stored" {
	cat >case.py <<-'EOF'
		import subprocess, sys
		subprocess.run(["sh", "-c", "kill -SEGV $$", "--token", "hush-1", "--password", "hush 2"])
		subprocess.run(["sh", "-c", "kill -SEGV $$; curl -u ann:hush-3 http://127.0.0.1/"])
		print("sending Bearer hush-4 to https://hush-5@127.0.0.1/o?authz=hush-6&n=1")
		raise subprocess.CalledProcessError(7, ["curl", "-u", "ann:hush-7"])
	EOF
	run -1 netbench time -- "$PYTHON" case.py
	refute_contains "$output" hush
	refute_stored hush
	assert_contains "$(sql 'SELECT command FROM crashes')" "--token REDACTED --password 'REDACTED'"
	assert_contains "$(sql 'SELECT stderr_tail FROM results')" "['curl', '-u', 'ann:REDACTED']"
}

@test "a secret too short to hide everywhere is hidden in its place, also in a case that does not run" {
	netbench time -- true --token q7z
	assert_equal "$(sql 'SELECT command FROM results')" "true --token REDACTED"
	echo '{"cases": [{"name": "a", "command": ["true", "--password", "q7z"]},
		{"name": "b", "command": ["curl", "-u", "ann:q7z-and-longer"]}]}' >s.json
	netbench time s.json/a
	refute_stored q7z
}

@test "values that only resemble secrets are stored as they are" {
	echo '{"cases": {"name": "a", "params": {"sig_level": [0.01, 0.05], "token_count": 3},
		"env": {"AWS_SECRET_ACCESS_KEY": "testing"},
		"command": ["echo", "--no-token", "/data/testing/a.h5", "?key=dataset_2026_chunk_7", "{sig_level}", "{token_count}"]}}' >s.json
	AWS_SECRET_ACCESS_KEY=testing netbench time s.json
	assert_equal "$(sql 'SELECT params FROM results')" $'{"sig_level":0.01,"token_count":3}\n{"sig_level":0.05,"token_count":3}'
	assert_equal "$(sql 'SELECT stdout_tail FROM results LIMIT 1')" "--no-token /data/testing/a.h5 ?key=dataset_2026_chunk_7 0.01 3"
	refute_stored REDACTED
}
