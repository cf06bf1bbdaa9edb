"""describe FOLDER CONF_JSON | cache ROOT KIND NAME CWD | run ROOT KIND NAME CWD [INDEX]..."""

import importlib.util
import os
import sys


def main(action: str, *arguments: str) -> None:
    # As under asv, a source tree in the current folder must not hide the installed project.
    if sys.path[0] == os.getcwd():
        del sys.path[0]
    if not importlib.util.find_spec("asv_runner"):
        sys.exit(
            f"{sys.executable} has no asv_runner; install it with 'pip install asv_runner' or "
            "'conda install -c conda-forge asv_runner', or set NETBENCH_PYTHON to another Python"
        )
    if action == "describe":
        from .describe import print_suite

        print_suite(*arguments)
    elif action == "cache":
        from .run import fill_cache

        fill_cache(*arguments)
    else:
        from .run import run_combination

        run_combination(*arguments)


main(*sys.argv[1:])
