"""Usage: wasteful.py SCENE. Reads in a way that a rule should find."""
import os
import sys
import zlib

import netbench


def small_reads():
    with open("run42.h5", "rb", buffering=0) as file:
        while file.read(16):
            pass


def one_value_of_each_chunk():
    with open("run42.h5", "rb") as file:
        while chunk := file.read(300000):
            zlib.compress(chunk * 4)
    netbench.metric("useful_bytes", 12)


def absent_files():
    for i in range(200):
        os.path.exists(f"chunk.{i}")


with netbench.phase("read"):
    globals()[sys.argv[1]]()
