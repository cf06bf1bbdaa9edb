"""Usage: strace_reads.py FOLDER LOG...

Prints path|offset|bytes for each read of a file in FOLDER, from the logs of `strace -ff -y -s 0`.
"""
import re
import sys

folder = sys.argv[1]
for log in sys.argv[2:]:
    positions = {}
    for line in open(log):
        if opened := re.match(r"open.* = (\d+)<(.*)>$", line):
            positions[opened[2]] = 0
        call = re.match(r"(\w+)\(\d+<(.*?)>.*?(\d+)?\) += (\d+)$", line)
        if not call or not call[2].startswith(folder):
            continue
        name, path, last_argument, result = call[1], call[2], call[3], int(call[4])
        if name == "lseek":
            positions[path] = result
        elif name == "pread64" and result:
            print(path, last_argument, result, sep="|")
        elif name == "read" and result:
            print(path, positions[path], result, sep="|")
            positions[path] += result
        elif result and not name.startswith("open"):
            sys.exit(f"cannot follow this call: {line}")
