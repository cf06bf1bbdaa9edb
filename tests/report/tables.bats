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
	netbench time --param n=1 --param n=2 -- true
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

@test "under the table, a short run's cpu-bound is only named, and gives way to a finding" {
	netbench time --param n=1 --param n=2 --param n=3 --param n=4 -- true
	sql "UPDATE run SET wall_s = iif(run_id = 4, 2, 0.2), system_s = 0, user_s = CASE run_id WHEN 3 THEN 0.3 WHEN 4 THEN 1 ELSE 0.1 END"
	for run_id in 1 2 3 4; do add_finding "$run_id" cpu-bound NULL; done
	add_finding 2 redirects 0.1
	assert_equal "$(netbench show | grep -F cpu-bound)" \
		"true n=1: no waste found, and no clear limit; the nearest is [cpu-bound].
true n=3: [cpu-bound] About cpu-bound in run 3.
true n=4: [cpu-bound] About cpu-bound in run 4."
	assert_contains "$(netbench show 1)" '[cpu-bound] About cpu-bound in run 1.'
	sql 'UPDATE run SET user_s = 0.02 WHERE run_id = 4'
	assert_contains "$(netbench show)" 'true n=1 and 1 more: no waste found'
}

@test "every table marks a lower bound, also beside a repeat that is only an estimate" {
	netbench time --repeat 2 -- true
	netbench time -- true
	sql "UPDATE run SET requests = 77, requests_exact = run_id = 3, requests_lower_bound = run_id = 1"
	assert_contains "$(netbench show b1)" ≥77
	assert_contains "$(netbench show 1)" ≥77
	assert_equal "$(netbench show b1 --runs | grep -o '[^ ]*77 ' | grep -v '^[0-9.]* $' | xargs)" '≥77 ~77'
	assert_contains "$(netbench export b1 --format markdown)" ≥77
	assert_contains "$(netbench compare b1 b2 --threshold 1000000)" '≥77 → 77'
}

@test "a status is named once, whatever words its reason starts with" {
	netbench time -- true
	sql "UPDATE run SET status = 'failed', reason = 'timed out on the lock', repeat = 0"
	assert_contains "$(netbench show b1)" 'true: in a warm-up, failed: timed out on the lock.'
	assert_contains "$(netbench show 1)" 'failed: in a warm-up, timed out on the lock.'
	sql "UPDATE run SET status = 'timeout', reason = 'timed out after 2 s', repeat = 1"
	assert_contains "$(netbench show b1)" 'true: timed out after 2 s.'
}

@test "a parameter that only the first row has is not said to hold for all" {
	netbench time --repeat 2 -- true
	sql "UPDATE run SET params = iif(run_id = 1, json_object('cache', 'on', 'reader', 'one-with-a-very-long-name'),
		json_object('reader', 'other'))"
	run -0 netbench show b1
	assert_equal "${lines[0]}" true
	[[ ${lines[1]} == *reader*cache* && ${lines[3]} == *other*' - '* ]]
}

@test "a pipe gets names whole, and COLUMNS cuts them only while they can be told apart" {
	local stem=a-name-that-is-far-too-long-for-any-table-on-a-narrow-screen name
	for name in "$stem-1-$stem" "$stem-2-$stem"; do netbench time --name "$name" --label long -- true; done
	assert_equal "$(netbench show long | grep -c "^$stem-[12]-$stem ")" 2
	assert_equal "$(COLUMNS=60 netbench show long | grep '^a-name.* 1 ok' | cut -d ' ' -f 1 | sort -u | wc -l)" 2
	for name in "1-$stem" "2-$stem"; do netbench time --name "$name" --label cut -- true; done
	assert_equal "$(COLUMNS=70 netbench show cut | grep -c '^[12]-a-name.*….* 1 ok')" 2
}
