"""Runs airspeed velocity's benchmarks under netbench: `python -m netbench_asv`.

`describe` turns an asv suite into a netbench suite, whose cases call `cache` as their setup and
`run` as their command. Finding the benchmarks, their parameters and their setup is left to
asv_runner, the package that asv itself uses for that.
"""
