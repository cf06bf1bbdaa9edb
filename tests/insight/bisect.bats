#!/usr/bin/env bats
# Runs the very script that docs/bisect.md prints.
# shellcheck disable=SC2016 # The reader expands its own arguments.
load ../common
load insight

# make_history GUILT: 30 commits. The 15th does not build, the 22nd cannot run, and from the 19th
# on the reader also does GUILT.
make_history() {
	export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null
	awk '/^```/ { inside = 0 } /^#!\/bin\/sh/ { inside = 1 } inside' "$ROOT/docs/bisect.md" >bisect-step
	chmod +x bisect-step
	start_origin "$DATA"
	git init -q project
	cd project || return
	printf 'reader: reader.sh\n\tsh -n reader.sh && cp reader.sh reader\n.PHONY: reader\n' >Makefile
	for n in {1..30}; do
		{
			echo "# Version $n"
			((n != 15)) || echo 'if'
			((n != 22)) || echo 'exit 3'
			echo 'curl -fs "$1/[1-4]"'
			((n < 19)) || echo "$1"
		} >reader.sh
		git add Makefile reader.sh
		git -c user.name=test -c user.email=test@example.invalid commit -qm "Version $n"
	done
	git bisect start HEAD HEAD~29
}

assert_found() {
	assert_equal "$(git log -1 --format=%s refs/bisect/bad)" 'Version 19'
	assert_contains "$(git bisect log)" '# first bad commit'
	[[ $(git bisect log | grep '^# skip') == *'Version 15'* ]]
}

@test "the commit that doubles the requests is found, and each step is stored with its commit" {
	make_history 'curl -fs "$1/[5-8]"'
	git bisect run ../bisect-step make --budget requests=6 -- sh reader "$ORIGIN"
	assert_found
	export NETBENCH_DB=.git/bisect.db
	for commit in refs/bisect/bad~1 refs/bisect/bad; do
		sql "SELECT requests FROM results JOIN batches USING (batch_id)
			WHERE git_commit = '$(git rev-parse $commit)'"
	done >../counts
	assert_equal "$(xargs <../counts)" '4 8'
	run -0 netbench compare "at-$(git rev-parse --short refs/bisect/bad~1)" \
		"at-$(git rev-parse --short refs/bisect/bad)"
	assert_contains "$output" '4 → 8'
}

@test "the commit that starts to crash is found" {
	make_history 'kill -SEGV $$'
	git bisect run ../bisect-step make -- sh reader "$ORIGIN"
	assert_found
}

@test "a commit that cannot run is skipped, and a mistake of usage blames none" {
	make_history true
	git bisect reset
	git checkout -q HEAD~8
	run -125 ../bisect-step make --budget requests=6 -- sh reader "$ORIGIN"
	run -255 ../bisect-step make --budget nonsense=6 -- sh reader "$ORIGIN"
}
