# The preloaded library and its reader, by the events that they give.
load ../common
load probe

setup() {
	setup_with_data
}

teardown() {
	common_teardown
}

watch() {
	WATCH_PRELOAD=${PRELOAD:-$BUILD/libnetbench-probe.so} "$BUILD/tests/probe/watch" "${SUBJECTS:-7}" events "$@"
}

talk() {
	watch "$PYTHON" -I -S "$HERE/talk.py" "$1"
}

# events KINDS FIELDS: of the events of those kinds, on one line. The fields are as in watch.c.
events() {
	awk "/^($1) / { print $2 }" events | sed 's/ *$//' | paste -s -d ,
}

assert_reads() {
	assert_equal "$(grep -c '^READ' events) $(tail -n 1 events)" "$1 LOST 0 0"
}

# shellcheck disable=SC2016 # The fields are awk's.
KIND='$1' PID='$2' START='$5' END='$6' BYTES='$8' ERROR='$9' DETAIL='$10'

@test "errno, bad pointers and the numbers of descriptors are as without it" {
	"$SUBJECT" errors
	watch "$SUBJECT" errors
	watch "$SUBJECT" no_descriptors
	assert_reads 1
}

@test "a signal handler may read in the middle of a read, or jump out of one" {
	run -0 watch "$SUBJECT" signals
	assert_reads "$output"
	watch "$SUBJECT" jumps
	assert_equal "$(grep ^READ events | tail -n 1 | cut -d ' ' -f 8) $(tail -n 1 events)" '77 LOST 0 0'
}

@test "threads come and go and are cancelled, and none is lost" {
	watch "$SUBJECT" threads
	assert_reads 2000
}

@test "it follows fork, vfork, posix_spawn and system, each under its own pid" {
	run -0 watch "$SUBJECT" processes
	assert_reads 304
	assert_equal "$(events READ "$PID" | tr , '\n' | sort -u | wc -l)" 304
	assert_equal "$(events READ "$PID" | sed 's/.*,//')" "$output"
	assert_equal "$(events NAMED "$DETAIL")" ''
}

@test "the program finishes although the reader is stopped or dead, and the loss is counted" {
	watch "$SUBJECT" stop_reader
	read -r _ lost damaged < <(tail -n 1 events)
	assert_between "$lost" 1 1200000
	assert_equal "$(($(grep -c ^READ events) + lost >= 1200000)) $damaged" '1 0'
	run -137 watch "$SUBJECT" kill_reader
	assert_contains "$output" finished
}

@test "it records only the subjects that it is asked to" {
	SUBJECTS=4 talk calls
	assert_equal "$(events 'CONNECTED|SENT|CLOSED' "$KIND")" ''
	assert_contains "$(events READ "$BYTES")" 1000
	SUBJECTS=1 talk calls
	assert_equal "$(events 'CONNECTED|SENT|CLOSED|ACCEPTED|READ|OPENED' "$KIND")" CONNECTED
}

@test "a connection's bytes come once and in order, across fork and dup" {
	talk calls
	assert_equal "$(events SENT "$BYTES, $DETAIL")" '3 one,3 two,1000,5 three'
	assert_equal "$(events RECEIVED "$BYTES, $DETAIL")" '6 onetwo,1000,5 three'
	assert_equal "$(events 'LOOKUP|CONNECT.*|ACCEPTED|SHUTDOWN|END_OF_STREAM' "$KIND")" \
		LOOKUP,CONNECTING,CONNECTED,ACCEPTED,SHUTDOWN,END_OF_STREAM
	assert_equal "$(events CLOSED "$DETAIL")" shared,shared
}

@test "a program that looks late does not make the connect or the bytes late" {
	talk late
	assert_between "$(events CONNECTED "$END - $START")" 0 250
	sent_ms=$(events SENT "$END")
	assert_between "$(events WAITING "$END - $sent_ms")" -250 250
	assert_equal "$(events WAITING "$BYTES") $(events CLOSED "$DETAIL")" '5 last,last'
}

@test "refusals and resets are told, even if the program never asks" {
	talk failures
	assert_equal "$(events 'CONNECTED|BROKEN' "$KIND, $ERROR")" 'CONNECTED 111,CONNECTED 111,CONNECTED 0,BROKEN 104'
}

@test "a request comes before its answer, although its call returned after" {
	talk two_threads
	client=$(awk '/^CONNECTED/ { print $4 }' events)
	assert_equal "$(awk -v client="$client" '/^(SENT|RECEIVED)/ && $4 == client { print $1 }' events | uniq | paste -s -d ,)" SENT,RECEIVED
}

@test "UDP to port 443 is noticed once" {
	need_root
	as_root unshare --net sh -c 'ip link set lo up && exec "$@"' sh \
		env WATCH_PRELOAD="$BUILD/libnetbench-probe.so" "$BUILD/tests/probe/watch" 7 events "$PYTHON" -I -S "$HERE/talk.py" datagrams
	assert_equal "$(events QUIC "\$11")" 443
}

@test "it works beside an allocator that makes system calls as it starts" {
	PRELOAD=libjemalloc.so.2:$BUILD/libnetbench-probe.so run -0 watch "$SUBJECT" threads
	assert_equal "$output" ''
	assert_between "$(grep -c ^READ events)" 2000 2010
}
