"""Drivers of real readers, with the options, phases and checksums of `netbench read`.

table.py lists them; docs/python.md says how to run one and how to add one.
"""
