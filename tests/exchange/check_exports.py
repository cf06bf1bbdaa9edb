"""Reads exports as their users' tools do. Usage: check_exports.py CHECK FILE..."""

import ast
import collections
import csv
import itertools
import json
import math
import sqlite3
import sys


def load(path):
    with open(path, encoding="utf-8") as file:
        return json.load(file)


def rows(sql):
    return sqlite3.connect("netbench.db").execute(sql).fetchall()


def table(view, csv_path, json_path):
    """Both files hold the view's values, to the last bit."""
    stored = rows(f"SELECT * FROM {view}")
    assert stored
    assert [tuple(row.values()) for row in load(json_path)] == stored
    with open(csv_path, newline="", encoding="utf-8") as file:
        _, *lines = csv.reader(file)
    assert len(lines) == len(stored)
    for line, row in zip(lines, stored):
        for cell, value in zip(line, row, strict=True):
            if isinstance(value, str):
                assert cell == ("'" + value if value[:1] in tuple("=+-@") else value), cell
            else:
                assert cell == "" if value is None else float(cell) == value, cell


def trace(path):
    """Slices nest on each thread, and the counter agrees with the database."""
    events = load(path)["traceEvents"]
    threads = collections.defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            threads[event["pid"], event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
    for slices in threads.values():
        ends = []
        for start, end in sorted(slices, key=lambda pair: (pair[0], -pair[1])):
            while ends and ends[-1] <= start:
                ends.pop()
            assert not ends or end <= ends[-1], (start, end)
            ends.append(end)
    for run_id, requests, at_once in rows("SELECT run_id, requests, max_concurrency FROM results"):
        own = [event for event in events if event["pid"] == run_id]
        assert sum("exact" in event["args"] for event in own) == requests
        levels = [event["args"]["in flight"] for event in own if event["ph"] == "C"]
        assert (max(levels), levels[-1]) == (at_once, 0)


def asv(path):
    """Every result of the file is a run of the last batch, with its value."""
    document = load(path)
    expected = []
    for name, entry in document["results"].items():
        if document["version"] == 2:
            entry = dict(zip(document["result_columns"], entry))
        elif not isinstance(entry, dict):
            entry = {"result": entry}
        values = entry["result"] if isinstance(entry["result"], list) else [entry["result"]]
        for reprs, value in zip(itertools.product(*entry.get("params", [])), values, strict=True):
            params = {f"param{i}": ast.literal_eval(text) for i, text in enumerate(reprs, 1)}
            status = "failed" if value is None else "skipped" if math.isnan(value) else "ok"
            expected.append((name, params, status, value if status == "ok" else None))
    stored = rows("""
        SELECT case_name, params, status, coalesce(wall_s, peak_rss_bytes, (SELECT value
            FROM metrics WHERE run_id = results.run_id AND name IN ('value', 'size_bytes')))
        FROM results WHERE batch_id = (SELECT max(batch_id) FROM batches) ORDER BY run_id""")
    assert [(name, json.loads(params), *rest) for name, params, *rest in stored] == expected


def nwb_params(path):
    """Python reads the keys as the stored parameters."""
    keys = {key for cases in load(path)["results"].values() for key in cases}
    exported = [ast.literal_eval(key) for key in keys]
    stored = [json.loads(text) for text, in rows("SELECT params FROM results WHERE status = 'ok'")]
    assert all(params in stored for params in exported), exported
    assert all(params in exported for params in stored), exported


globals()[sys.argv[1]](*sys.argv[2:])
