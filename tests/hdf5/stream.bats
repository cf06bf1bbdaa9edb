#!/usr/bin/env bats
# Streams of frames, and the built-in suites.
load ../common
load hdf5

setup_file() {
	has_hdf5 || return 0
	cd "$BATS_FILE_TMPDIR" || return
	generate files --format hdf5 --shape 11,40,50 --chunks 3,40,50 --codec gzip --files 2 --datasets 2
	generate large.h5 --format hdf5 --shape 64,512,512
	peer frames all : 'data-*' files/0.h5 files/1.h5
}

teardown() { common_teardown; }

setup() {
	need_hdf5
	common_setup
	HERE=$BATS_FILE_TMPDIR
	ALL=("$HERE/files/0.h5" "$HERE/files/1.h5" --dataset 'data-*')
	FRAME_BYTES=4000
}

metric() {
	awk -v name="$1" '$2 == "metric" && $3 == name { print $4 }' marks
}

marked_read() {
	: >marks
	NETBENCH_MARKS=marks hread "$@"
}

# start_consumer MOST_BYTES: sets SINK.
start_consumer() {
	background "$PYTHON" "$BATS_TEST_DIRNAME/peers.py" consume received "$1" >port
	wait_until test -s port
	SINK=tcp://127.0.0.1:$(cat port)
}

@test "frames come in order, whoever reads them" {
	for way in "" "--batch 1 --threads 5" "--batch 4 --readahead 0" "--batch 2 --processes 3" \
		"--batch 99 --method library" "--loop-from-memory 99 --batch 4"; do
		# shellcheck disable=SC2086 # Several words.
		hread "${ALL[@]}" --stream - $way | cmp - "$HERE/all"
	done
	peer frames sliced 9:0:-2,5,::3 'data-*' "${ALL[@]:0:2}"
	hread "${ALL[@]}" --stream - --slice 9:0:-2,5,::3 --batch 2 | cmp - sliced
	hread "${ALL[@]}" --stream - --frames 13 | cmp - <(head -c $((13 * FRAME_BYTES)) "$HERE/all")
}

@test "numbered datasets come in the order of their numbers" {
	"$PYTHON" -c 'import h5py
with h5py.File("scan.h5", "w") as file:
    for number in 1, 2, 10: file.create_dataset(f"frame_{number}", data=[[number]], dtype="u1")'
	assert_equal "$(hread scan.h5 --dataset 'frame_*' --stream - | od -An -tu1 | xargs)" "1 2 10"
}

@test "raw frames come the same whether they are mapped from the page cache or read" {
	generate whole --format hdf5 --shape 11,40,50
	generate deep --format hdf5 --shape 11,40,50 --chunks 3,40,50
	generate tiled --format hdf5 --shape 11,40,50 --chunks 1,30,50
	for slice in : 1:10 ::2 ::-1 :,7; do
		peer frames wanted "$slice" data whole deep tiled
		for batch in 1 4; do
			hread whole deep tiled --dataset data --stream - --slice "$slice" --batch "$batch" |
				cmp - wanted
		done
	done
}

@test "remote frames stream through threads and through processes" {
	start_origin "$HERE/files"
	for way in --threads=3 --processes=3 --method=library; do
		hread "$ORIGIN/0.h5" "$ORIGIN/1.h5" --dataset 'data-*' --stream - --batch 2 \
			--method=direct --block 4KiB "$way" | cmp - "$HERE/all"
	done
}

@test "the null sink adds up every item, and the figures are marked" {
	sum=$(od -An -v -tu2 -w2 "$HERE/all" | awk '{ sum += $1 } END { printf "%016x", sum }')
	run -0 marked_read "${ALL[@]}" --stream null
	assert_contains "$output" "sum64=$sum"
	assert_contains "$output" "44 frames, 176 kB"
	assert_equal "$(metric frames) $(metric useful_bytes)" "44 176000"
	assert_between "$(awk "BEGIN { print $(metric gb_per_s) * 1e9 / $(metric frames_per_s) }")" 3999 4001
}

@test "the loop repeats the frames that it loaded" {
	head -c $((14 * FRAME_BYTES)) "$HERE/all" >loaded
	cat loaded loaded loaded loaded >repeated
	hread "${ALL[@]}" --stream - --loop-from-memory 14 --batch 4 |
		cmp - <(head -c $((44 * FRAME_BYTES)) repeated)
	hread "${ALL[@]}" --stream - --loop-from-memory 14 --frames 56 | cmp - repeated
}

@test "--rate holds frames back, and a slow source runs the queue dry" {
	marked_read "${ALL[@]}" --stream null --rate 10 --frames 3
	assert_between "$(metric frames_per_s)" 0.1 10
	assert_between "$(metric longest_gap_s)" 0.005 20
	start_origin "$HERE/files" --latency-ms 30
	marked_read "$ORIGIN/0.h5" --dataset data-0 --stream null --readahead 0 --batch 3 \
		--method direct --block 4KiB
	assert_between "$(metric queue_dry)" 1 3
	assert_between "$(metric longest_gap_s)" 0.03 20
}

@test "a TCP consumer gets every frame" {
	start_consumer 999999
	hread "${ALL[@]}" --stream "$SINK"
	wait_until cmp -s received "$HERE/all"
}

@test "a consumer that disconnects, or is not there, gets one clear line" {
	start_consumer 1
	refused 3 "the consumer disconnected" "$HERE/large.h5" --dataset data --stream "$SINK" --processes 2
	hread "$HERE/large.h5" --dataset data --stream - 2>said | head -c 1 >/dev/null
	assert_contains "$(cat said)" "the consumer disconnected when"
	refused 2 "needs a port" "${ALL[@]}" --stream tcp://127.0.0.1
	refused 2 "--stream takes null, - or tcp://" "${ALL[@]}" --stream elsewhere
	refused 2 "differ in size or type" "$HERE/large.h5" "$HERE/files/0.h5" --dataset 'data*' --stream null
}

@test "a worker process that dies is noticed" {
	"$BUILD/netbench-read" "$HERE/large.h5" --dataset data --stream null --processes 1 --rate 20 \
		--batch 1 2>said 3>&- &
	reader=$!
	wait_until grep -q . "/proc/$reader/task/$reader/children"
	xargs kill -KILL <"/proc/$reader/task/$reader/children"
	wait "$reader" || code=$?
	assert_equal "$code $(cat said)" "3 netbench: a worker process ended early: Killed"
}

# bats test_tags=unsanitized
@test "the suites run at their tiny size" {
	netbench time lindi --param size=tiny --param latency_ms=0 --param reader=native
	netbench time detector --param size=tiny --repeat 1 --warmup 0 --param threads=2 \
		--param processes=2 --param reader=native
	netbench time stream --param size=tiny --repeat 1 --warmup 0 --param "dir=$PWD/disk"
	assert_equal "$(sql 'SELECT count(DISTINCT suite || case_name) FROM results WHERE status = "ok"')" 21
	[[ -d disk/netbench/data ]]
}

@test "the stream suite ends by saying whether one file or distinct files did better" {
	netbench time 'stream/workers-*' --param size=tiny --repeat 4 --warmup 0 --param processes=1 --param processes=2
	ending() { netbench show | tr -s '\n ' ' ' | grep -o 'With 2 processes.*'; }
	sql "UPDATE run SET wall_s = iif(case_name = 'workers-one-file', 2, 1) + repeat / 1e4"
	assert_equal "$(ending)" 'With 2 processes, distinct files did better here than one file: 1.00 s against 2.00 s. '
	sql "UPDATE run SET wall_s = repeat + (case_name != 'workers-one-file') / 10.0"
	assert_contains "$(ending)" 'neither did clearly better here: one file took 2.50 s, and distinct files 2.60 s.'
}

@test "the suites take the user's own file or folder" {
	netbench generate mine --format hdf5 --shape 4,16,16 --dtype uint32 --files 2
	local once=(--repeat 1 --warmup 0 --param dataset=data)
	netbench time detector/file "${once[@]}" --param url=mine/1.h5 --param reader=native
	netbench time stream/files "${once[@]}" --param url=mine/1.h5 --param url=mine --param batch=1 --param processes=1
	assert_equal "$(sql "SELECT value + 0.0 FROM metrics WHERE name = 'useful_bytes' ORDER BY run_id" | xargs)" \
		'4096.0 4096.0 4096.0 4096.0 4096.0 8192.0'
	run -1 netbench time stream/files "${once[@]}" --param url=. --param batch=1 --param processes=1
	assert_contains "$(sql 'SELECT stderr_tail FROM results ORDER BY run_id DESC LIMIT 1')" 'has no file whose name ends in .h5'
}
