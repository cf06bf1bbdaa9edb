#!/usr/bin/env bats
# Suite files: from text to a plan, and from a plan to what the case receives.
# shellcheck disable=SC2016 # The cases' own shells expand these.
load ../common
setup() { common_setup; }
teardown() { common_teardown; }

plan() {
	netbench time --dry-run --json "$@" 2>/dev/null | jq -r '.[] | "\(.case_name) \(.params) \(.repeat) \(.command)"'
}

# rejects TEXT < SUITE
rejects() {
	cat >bad.json
	run -2 netbench time bad.json
	assert_equal "${#lines[@]}" 1
	assert_contains "$output" "$1"
	[[ ! -e netbench.db ]]
}

@test "a matrix is crossed with the suite's, and repeats are interleaved" {
	echo '{"params": {"b": ["x"]}, "cases": [
		{"name": "m", "command": ["echo", "{a}{b}"], "params": {"a": [1, 2]}, "repeat": 2},
		{"name": "e", "command": ["echo", "{a}"], "params": [{"a": [3, 4]}, {"a": 5, "b": "y"}]}]}' >s.json
	assert_equal "$(plan s.json)" 'm {"a":1,"b":"x"} 1 echo 1x
m {"a":2,"b":"x"} 1 echo 2x
e {"a":[3,4],"b":"x"} 1 echo 3 4
e {"a":5,"b":"y"} 1 echo 5
m {"a":1,"b":"x"} 2 echo 1x
m {"a":2,"b":"x"} 2 echo 2x'
	assert_equal "$(plan s.json/e --param a=5)" 'e {"a":5,"b":"y"} 1 echo 5'
	assert_equal "$(plan s.json/m --param a=1,2 --param a=3.10 --repeat 1)" 'm {"a":"1,2","b":"x"} 1 echo 1,2x
m {"a":"3.10","b":"x"} 1 echo 3.10x'
}

@test "a number keeps the digits that it was written with" {
	echo '{"cases": {"name": "c", "command": ["echo", "{n}"], "params": {"n": [3.10, 9007199254740993, 2.0, 0.5]}}}' >s.json
	assert_equal "$(plan s.json | cut -d ' ' -f 2,5 | xargs -d '\n')" \
		'{"n":"3.10"} 3.10 {"n":"9007199254740993"} 9007199254740993 {"n":2} 2 {"n":0.5} 0.5'
}

@test "named values are stored by name, splice their fields, and may wait to be asked for" {
	echo '{"params": {"r": {"a": {"argv": ["{python}", "-V"]}, "big": {"argv": ["b"], "default": false}}},
		"cases": {"name": "c", "command": ["{r.argv}", "{r}", "{{r}}", "{ awk }"]}}' >s.json
	assert_equal "$(plan s.json)" "c {\"r\":\"a\"} 1 $PYTHON -V a '{r}' '{ awk }'"
	assert_contains "$(plan s.json --param r=big)" "1 b big"
	assert_contains "$(plan s.json --param python=other)" '{"python":"other","r":"a"} 1 other -V'
	assert_contains "$(netbench list s.json)" "r: a, [big]"
	run -2 netbench time s.json --param r=huge
	assert_contains "$output" "choose from a, big"
}

@test "targets are found in ./cases and NETBENCH_PATH, by suite, case or glob" {
	mkdir cases more
	echo '{"cases": [{"name": "one", "command": "true"}, {"name": "both", "command": "true"}]}' >cases/a.json
	echo '{"cases": [{"name": "two", "command": "true"}, {"name": "both", "command": "false"}]}' >more/b.json
	export NETBENCH_PATH=$PWD/more
	assert_equal "$(plan a a/one two | cut -d ' ' -f 1 | xargs)" "one both two"
	assert_equal "$(plan 'b/t*' 'bot?' | cut -d ' ' -f 1,4 | xargs)" "two true both false both true"
	run -2 netbench time both
	assert_contains "$output" "a/both, b/both"
}

@test "a suite saved as people save it gives the same plan" {
	printf '{\n "cases": [{"name": "µ", "command": ["echo", "{n}"], "params": {"n": [1]}, "repeat": 2}]\n}\n' >s.json
	expected=$(plan s.json)
	assert_contains "$expected" 'µ {"n":1} 2 echo 1'
	mv s.json clean
	for change in 'sed 1s/^/\xef\xbb\xbf/' 'sed s/$/\r/' 'iconv -f UTF-8 -t UTF-16' 'iconv -f UTF-8 -t UTF-16BE' \
		'sed s/^./\t/;1s/^/{/;$s/$/}/' 'sed 1s,$,//\x20"note,' 'sed 1s,^,/*\n*/,' 'sed s/2}]/2,},],/' \
		'sed s/2}/"2"}/' 'sed s/\[1]/1/'; do
		read -r -a words <<<"$change"
		"${words[@]}" <clean >s.json
		assert_equal "$(plan s.json)" "$expected"
	done
}

@test "a mistake is named with its file, line and the nearest known word" {
	rejects "bad.json:3: unknown key 'comand' in a case; did you mean 'command'?" <<<$'{"cases": [\n{"name": "a",\n"comand": []}]}'
	rejects "bad.json:2: unknown placeholder {orign}; did you mean 'origin'?" <<<$'{"cases": [{"name": "a", "command": ["x",\n"{orign}"]}]}'
	rejects "bad.json:2: not valid JSON" <<<$'{"cases": [{"name": "a"\n"command": "x"}]}'
	rejects "bad.json:2: 'repeat' takes a whole number from 1" <<<$'{"cases": [{"name": "a", "command": "x",\n"repeat": 1.5}]}'
	rejects "no shell splits it" <<<'{"cases": [{"name": "a", "command": "ls -l"}]}'
	rejects "has the key 'name' twice" <<<'{"cases": [{"name": "a", "name": "b", "command": "x"}]}'
	rejects "did you mean 'latency_ms'?" <<<'{"origin": {"latency": 1}, "cases": {"name": "a", "command": "x"}}'
	rejects "NO_SUCH_VARIABLE, which is not set" <<<'{"cases": {"name": "a", "command": "{env:NO_SUCH_VARIABLE}"}}'
	rejects "bad.json:2: " <<<$'{"cases": {"name": "a", "command": ["x", "{data}"]},\n"data": {"d": {"format": "bytes", "sise": 1}}}'
	rejects "bad.json is empty" </dev/null
	rejects "nested more than 64 deep" < <(head -c 100000 /dev/zero | tr '\0' '[')
}

@test "a plan that would explode is refused at once" {
	rejects "more than 100000 combinations" < <(jq -n '{cases: {name: "a", command: "x",
		params: {a: [range(400)], b: [range(400)], c: [range(400)]}}}')
	rejects "expands too many times" < <(jq -n '{cases: {name: "a", command: ["{p0}"],
		params: ([range(12) | {"p\(.)": [[range(9) as $i | "{p\(. + 1)}"]]}] | add + {p12: 1})}}')
}

@test "values with spaces, quotes, braces and shell syntax reach the case untouched" {
	value='a "b" '\''c'\'' $(touch owned) {origin} }}'
	echo '{"cases": {"name": "c", "command": ["printf", "%s", "{v}"], "params": {"v": "unused"}}}' >s.json
	netbench time s.json --param "v=$value"
	netbench time -- printf %s "$value"
	netbench time --param "v=$value" -- sh -c 'printf %s "$NETBENCH_PARAM_V"'
	assert_equal "$(sql 'SELECT DISTINCT stdout_tail FROM results')" "$value"
	[[ ! -e owned ]]
}

@test "setup, teardown, env, scratch and here surround each run; warm-ups leave no row" {
	cat >s.json <<-'EOF'
		{"cases": {"name": "c", "warmup": 2, "repeat": 2, "env": {"WORD": "{here}/log"},
		 "setup": ["sh", "-c", "ls {scratch} >>$WORD; touch {scratch}/made"],
		 "command": ["sh", "-c", "ls {scratch} >>$WORD"], "teardown": ["sh", "-c", "echo end >>$WORD"]}}
	EOF
	netbench time s.json
	assert_equal "$(xargs <log)" "made end made end made end made end"
	assert_equal "$(sql 'SELECT run_id, repeat FROM results' | xargs)" "1|1 2|2"
	run -1 netbench time --warmup 1 -- sh -c 'test -e warm || { touch warm; exit 1; }'
	assert_equal "$(sql 'SELECT repeat, status FROM results WHERE batch_id = 2' | xargs)" "0|failed 1|ok"
}

@test "skip, expect and checksum decide the status and the exit code" {
	cat >s.json <<-'EOF'
		{"cases": [
		 {"name": "static", "command": "{env:NOT_SET}", "skip": "not today", "repeat": 3},
		 {"name": "marked", "command": ["{netbench}", "mark", "skip", "no", "reader"]},
		 {"name": "known", "command": "false", "expect": "failed"},
		 {"name": "right", "command": ["{netbench}", "mark", "checksum", "AB12"], "checksum": ["echo", "crc32=ab12"]},
		 {"name": "bad-silent", "command": "true", "checksum": "ab12"},
		 {"name": "bad-missing", "command": "no-such-program"},
		 {"name": "bad-reference", "command": "true", "checksum": ["false"]}]}
	EOF
	run -0 netbench time 's.json/[!b]*'
	run -1 netbench time 's.json/bad*'
	assert_equal "$(sql 'SELECT status FROM results' | xargs)" "skipped skipped failed ok wrong failed failed"
	assert_equal "$(sql 'SELECT reason FROM results LIMIT 2')" $'not today\nno reader'
}

@test "a checksum command is asked again for another environment, but not for another repeat" {
	echo '{"origin": {"root": "."}, "cases": {"name": "c", "params": {"sum": ["0a", "0b"]}, "repeat": 2,
		"env": {"SUM": "{sum}", "URL": "{origin}/object"}, "command": ["sh", "-c", "netbench mark checksum $SUM"],
		"checksum": ["sh", "-c", "echo >>asked; echo $SUM"]}}' >s.json
	netbench time s.json
	assert_equal "$(sql 'SELECT status FROM results' | xargs)" "ok ok ok ok"
	assert_equal "$(wc -l <asked)" 2
}

@test "the origin starts only where it is used, so a parameter can aim a suite elsewhere" {
	mkdir files
	echo hello >files/greeting
	echo '{"origin": {"root": "files", "tls": true, "latency_ms": "{ms}"}, "params": {"ms": [0, 150], "url": "{origin}"},
		"cases": {"name": "c", "command": ["sh", "-c", "curl -sSf $0 && netbench mark checksum 363a3020", "{url}/greeting"],
		"checksum": ["sh", "-c", "echo >>asked; netbench read ${{0#file://}} --format bytes", "{url}/greeting"]}}' >s.json
	netbench time s.json
	netbench time s.json --param "url=file://$PWD/files" --param ms=0
	assert_equal "$(sql "SELECT trim(stdout_tail, char(10)), json_extract(origin, '$.latency_ms') FROM results" | xargs)" \
		"hello|0 hello|150 hello|NULL"
	assert_between "$(sql 'SELECT wall_s FROM results WHERE run_id = 2')" 0.15 60
	assert_equal "$(wc -l <asked)" 2
	run -7 curl -s "$(sql 'SELECT origin_url FROM results WHERE run_id = 2')"
}

@test "the JSON Schema accepts the built-in suites, knows every key, and rejects a mistake" {
	"$PYTHON" - "$ROOT" <<-'EOF'
		import glob, json, re, sys, jsonschema
		root = sys.argv[1]
		schema = json.load(open(f"{root}/cases/suite.schema.json"))
		validator = jsonschema.Draft7Validator(schema)
		for path in set(glob.glob(f"{root}/cases/*.json")) - {f"{root}/cases/suite.schema.json"}:
		    validator.validate(json.load(open(path)))
		assert not validator.is_valid({"cases": [{"name": "a", "comand": ["x"]}]})
		source = open(f"{root}/src/suite/settings.c").read()
		keys = re.search(r"skip_key = (.*?)origin_keys", source, re.S)[1]
		keys += re.search(r"other_case_keys\[\] = (.*?);", source, re.S)[1]
		assert set(re.findall(r'"(\w+)"', keys)) == set(schema["definitions"]["case"]["properties"])
		faults = re.findall(r'= "(\w+)"', open(f"{root}/src/base/fault.c").read())
		assert len(faults) > 1 and f'"enum": {json.dumps(faults)}' in json.dumps(schema)
	EOF
}

@test "a dry run writes nothing, and needs nowhere to write" {
	TMPDIR=$PWD/missing run -0 netbench time --dry-run -- true
	assert_equal "$(ls)" ""
}

@test "values that would be stored alike are one run, or are refused" {
	echo '{"cases": {"name": "a", "command": "true", "params": {"n": [1, 1, "1"]}}}' >s.json
	assert_equal "$(plan s.json)" 'a {"n":1} 1 true'
	rejects "both be stored as REDACTED" <<<'{"cases": {"name": "a", "command": "true", "params": {"url": ["/o?sig=first-one", "/o?sig=second-one"]}}}'
	rejects "a parameter cannot be named 'case'" <<<'{"cases": {"name": "a", "command": "true", "params": {"case": [1]}}}'
}

@test "a command is named after its script or module" {
	named() { netbench time --dry-run --json -- "$@" 2>/dev/null | jq -r '.[].case_name'; }
	assert_equal "$(named "$PYTHON" -I -W ignore::a.B -u in/read.py)" read.py
	assert_equal "$(named "$PYTHON" -m pytest a.py)" pytest
	assert_equal "$(named "$PYTHON" -c 'a.b')" python3
	assert_equal "$(named sh -ec ./a.out)" sh
	assert_equal "$(named sh -e run.sh)" run.sh
}

@test "a suite that only speaks of secrets is stored as written, and one that holds them stays JSON" {
	cat >talk.json <<-'EOF'
		{"description": "auth by token: 'command' flow",
		 "params": {"token": {"alice": {"v": "{env:HOME}"}, "bob": {"v": "anon"}}},
		 "cases": {"name": "a", "env": {"GCS_TOKEN": "anon"}, "command": ["true", "Enter password:"/* asks */,"x",
		   "PGPASSWORD=\"$MINE\" psql", "'/o?token='+t+'&a=1'", "f(token='google_default')", "-batch=1000000"]}}
	EOF
	netbench time talk.json
	assert_equal "$(sql 'SELECT text FROM suites')" "$(cat talk.json)"
	assert_equal "$(sql 'SELECT params FROM results' | xargs)" "{token:alice} {token:bob}"
	refute_contains "$(sql 'SELECT command FROM results')" REDACTED

	cat >hold.json <<-'EOF'
		{"cases": {"name": "a", /* was /o?sig=hidden-1*/ "env": {"MY_TOKEN": "hid"},
		 "command": ["true", "{\"secret\": \"hidden\u002d2\"}", "f(password='hidden-3')"]}}
	EOF
	netbench time hold.json --db hold.db
	run -1 grep -a hid hold.db
	sqlite3 hold.db 'SELECT text FROM suites' >stored.json
	assert_equal "$(plan stored.json)" "a {} 1 $(sqlite3 hold.db 'SELECT command FROM results')"
}

@test "{shared} outlasts a run, and a setup may have more time than its case" {
	echo '{"cases": [
		{"name": "count", "repeat": 2, "command": ["sh", "-c", "echo >>$0/n; wc -l <$0/n", "{shared}"]},
		{"name": "slow", "setup": ["sleep", "60"], "setup_timeout_s": 0.1, "timeout_s": 50, "command": "true"}]}' >s.json
	run -1 netbench time s.json
	assert_equal "$(sql "SELECT stdout_tail FROM results WHERE case_name = 'count'" | xargs)" '1 2'
	assert_contains "$(sql "SELECT reason FROM results WHERE case_name = 'slow'")" 'timed out after 100 ms'
}

@test "a suite is found in any letter case, and in a folder whose name ends in .json" {
	mkdir runs.json
	echo '{"cases": [{"name": "a", "command": "true"}, {"name": "b", "command": "true"}]}' |
		tee runs.json/s.json >S.JSON
	suites() { netbench time --dry-run --json "$1" | jq -r '.[] | "\(.suite)/\(.case_name)"' | xargs; }
	assert_equal "$(suites runs.json/s.json)" "s/a s/b"
	assert_equal "$(suites "$PWD/runs.json/s.json/b")" s/b
	assert_equal "$(suites S.JSON)" "S/a S/b"
	assert_equal "$(suites S.JSON/a)" S/a
	assert_equal "$(NETBENCH_PATH=. suites S)" "S/a S/b"
}
