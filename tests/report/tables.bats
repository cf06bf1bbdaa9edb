#!/usr/bin/env bats
# What the terminal's tables and notes, the Markdown and the page all say of the same stored runs.
load ../common
load report

setup() {
	common_setup
}

# add_finding RUN_ID RULE SECONDS_LOST
add_finding() {
	sql "INSERT INTO run_finding (run_id, position, rule, message, seconds_lost, bytes_wasted) SELECT $1, count(*), '$2', 'About $2 in run $1.', $3, NULL
		FROM run_finding WHERE run_id = $1"
}

@test "a result that may be wrong comes before any loss of time" {
	invent_runs --param n=1 --param n=2 -- true
	add_finding 1 serial 9
	add_finding 1 latency-bound NULL
	add_finding 1 of-a-later-version 1
	add_finding 2 ignored-errors NULL
	local order='About ignored-errors About serial About of-a-later-version'
	assert_equal "$(netbench show | grep -o 'About [a-z-]*' | xargs)" "$order"
	assert_equal "$(netbench export --format markdown | grep -o 'About [a-z-]*' | xargs)" "$order"
	assert_equal "$(netbench show 1 | grep -o 'About [a-z-]*' | xargs)" \
		'About serial About of-a-later-version About latency-bound'
}

@test "under the table, no-bottleneck gives way to a finding" {
	invent_runs --param n=1 --param n=2 -- true
	for run_id in 1 2; do add_finding "$run_id" no-bottleneck NULL; done
	add_finding 2 redirects 0.1
	assert_equal "$(netbench show | grep -F no-bottleneck)" \
		'true n=1: [no-bottleneck] About no-bottleneck in run 1.'
	assert_contains "$(netbench show 2)" '[no-bottleneck] About no-bottleneck in run 2.'
}

@test "every table marks a lower bound, also beside a repeat that is only an estimate" {
	invent_runs --repeat 2 -- true
	invent_runs -- true
	sql "UPDATE run SET requests = 77, requests_exact = run_id = 3, requests_lower_bound = run_id = 1"
	assert_contains "$(netbench show b1)" ≥77
	assert_contains "$(netbench show 1)" ≥77
	assert_equal "$(netbench show b1 --runs | grep -o '[^ ]*77 ' | grep -v '^[0-9.]* $' | xargs)" '≥77 ~77'
	assert_contains "$(netbench export b1 --format markdown)" ≥77
	assert_contains "$(netbench compare b1 b2 --threshold 1000000)" '≥77 → 77'
}

@test "a status is named once, whatever words its reason starts with" {
	invent_runs -- true
	sql "UPDATE run SET status = 'failed', reason = 'timed out on the lock', repeat = 0"
	assert_contains "$(netbench show b1)" 'true: in a warm-up, failed: timed out on the lock.'
	assert_contains "$(netbench show 1)" 'failed: in a warm-up, timed out on the lock.'
	sql "UPDATE run SET status = 'timeout', reason = 'timed out after 2 s', repeat = 1"
	assert_contains "$(netbench show b1)" 'true: timed out after 2 s.'
}

@test "a parameter that only the first row has is not said to hold for all" {
	invent_runs --repeat 2 -- true
	sql "UPDATE run SET params = iif(run_id = 1, json_object('cache', 'on', 'reader', 'one-with-a-very-long-name'),
		json_object('reader', 'other'))"
	run -0 netbench show b1
	assert_equal "${lines[0]}" true
	[[ ${lines[1]} == *reader*cache* && ${lines[3]} == *other*' - '* ]]
}

@test "a pipe gets names whole, and COLUMNS cuts them only while they can be told apart" {
	local stem=a-name-that-is-far-too-long-for-any-table-on-a-narrow-screen name
	for name in "$stem-1-$stem" "$stem-2-$stem"; do invent_runs --name "$name" --label long -- true; done
	assert_equal "$(netbench show long | grep -c "^$stem-[12]-$stem ")" 2
	assert_equal "$(COLUMNS=60 netbench show long | grep '^a-name.* 1 ok' | cut -d ' ' -f 1 | sort -u | wc -l)" 2
	for name in "1-$stem" "2-$stem"; do invent_runs --name "$name" --label cut -- true; done
	assert_equal "$(COLUMNS=70 netbench show cut | grep -c '^[12]-a-name.*….* 1 ok')" 2
}

@test "only a clear winner is marked best, and a whole process is not ranked against a phase" {
	invent_runs --param n=1 --param n=2 --param n=3 -- true
	sql "UPDATE run SET wall_s = 1 + run_id / 100.0"
	assert_equal "$(netbench show | grep -o 'best\|[0-9.]*×' | xargs)" "1.00× 1.01× 1.02×"
	sql "UPDATE run SET wall_s = run_id * run_id, measure = iif(run_id = 1, NULL, 'read')"
	assert_equal "$(netbench show | grep -o 'best\|[0-9.]*×' | xargs)" "best 2.25×"
	assert_contains "$(netbench show | xargs)" "true n=1: this time covers the whole process"
}

@test "a finding that cases share is printed once, for the case that lost most, at its line" {
	invent_runs --param n=1 --param n=2 --param n=3 -- true
	sql "INSERT INTO run_finding (run_id, position, rule, message, seconds_lost, site) VALUES
		(1, 0, 'serial', 'Lost 900 ms on a.h5. Send 8 requests at once.', 0.9, 'read.py:4 load'),
		(2, 0, 'serial', 'Lost 3 s on b.h5. Send 32 requests at once.', 3, 'read.py:4 load'),
		(3, 0, 'serial', 'Lost 1 s on c.h5. Use an index.', 1, 'read.py:4 load')"
	assert_equal "$(COLUMNS=200 netbench show | grep -F '[serial]')" \
		"true n=2 and 1 more, read.py:4: [serial] Lost 3 s on b.h5. Send 32 requests at once.
true n=3, read.py:4: [serial] Lost 1 s on c.h5. Use an index."
	assert_contains "$(netbench show 1)" "read.py:4: [serial] Lost 900 ms"
}

@test "where the time went is the first thing under the table, and show lists the lines" {
	invent_runs -- true
	sql "UPDATE run SET wall_s = 5, cpu_samples = 400, profile_samples = 500, cpu_sampler = 'perf', peak_rss_bytes = 1e8;
		INSERT INTO run_time_spent (run_id, position, activity, seconds) VALUES
			(1, 0, 'startup', 0.4), (1, 1, 'compute', 4.59), (1, 2, 'idle', 0.01);
		INSERT INTO run_profile_row (run_id, position, kind, name, seconds, bytes, startup_s, source) VALUES
			(1, 0, 'library', 'Python', 1.4, NULL, 0.4, NULL), (1, 1, 'library', 'zlib', 3, NULL, 0, NULL),
			(1, 2, 'line', 'read.py:2', 0.2, 0, 0, 'open()'), (1, 3, 'line', 'read.py:7 load', 4, 2e6, 0, 'f[0]'),
			(1, 4, 'memory', 'read.py:7 load', NULL, 5e7, NULL, 'f[0]')"
	assert_equal "$(netbench show b1 | sed -n 4p)" "Where the time went: computing 4.59 s (zlib 75%) · start-up 400 ms"
	assert_equal "$(netbench show 1 | grep '^  read.py' | xargs)" "read.py:7 f[0] 4.00 s 2.00 MB +50.0 MB read.py:2 open() 200 ms"
	assert_contains "$(netbench show 1)" "zlib 75% · Python 25% (from 400 samples)"
	sql "UPDATE run SET requests = 9; UPDATE run_profile_row SET requests = 3 WHERE kind = 'line'"
	assert_equal "$(netbench show 1 | grep 'not known' | xargs)" "(line not known) 3"
	sql 'UPDATE run SET requests = 6, body_bytes_down = 0, file_bytes_read = 5e6'
	assert_equal "$(netbench show 1 | grep 'not known' | xargs)" "(line not known) 3.00 MB"
	sql 'UPDATE run SET cpu_samples = 3, profile_samples = 4'
	refute_contains "$(netbench show 1)" zlib
	assert_contains "$(netbench show 1)" "too short for a profile by line: it gave only 4 samples"
}
