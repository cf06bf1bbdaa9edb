#!/usr/bin/env bats
# What compare makes of two profiles.
load ../common
load profile

@test "compare names the versions, the command, and the library and line that took the time" {
	mkdir -p {old,new}/site-packages
	echo '__version__ = "2.10.3"' >old/site-packages/zarr.py
	echo '__version__ = "2.11.3"' >new/site-packages/zarr.py
	cat >job.py <<-'PY'
		import bz2, os, sys, time, zarr
		packed = bz2.compress(os.urandom(20000))
		time.sleep(0.1)
		while time.process_time() < float(sys.argv[1]): bz2.decompress(packed)
	PY
	PYTHONPATH=$PWD/old/site-packages profile -- "$PYTHON" job.py 0.15
	sed -i '1i # This moves every line.' job.py
	PYTHONPATH=$PWD/new/site-packages profile -- "$PYTHON" job.py 1
	# As on a quiet machine, where no time is spent waiting for a core.
	sql "UPDATE run SET wall_s = iif(run_id = 1, 0.25, 1.1);
		UPDATE run_profile_row SET seconds = iif(run_id = 1, 0.1, 0.95) WHERE source LIKE 'while%' AND kind = 'line';
		UPDATE run_profile_row SET seconds = 0.1 WHERE source NOT LIKE 'while%' AND kind = 'line';
		DELETE FROM run_time_spent WHERE activity != 'compute'"
	run -0 netbench compare 1 2
	text=${output//$'\n  '/ }
	assert_contains "$text" 'zarr 2.10.3 → 2.11.3; command … 0.15 → … 1'
	assert_contains "$text" 'The time spent computing went from'
	assert_contains "$text" 'CPU time in bzip2 went from'
	assert_contains "$text" 'The time at job.py:5 went from 100 ms to 950 ms.'
}
