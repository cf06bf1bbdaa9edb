"""The cell magic %%netbench, for Jupyter and IPython."""

from __future__ import annotations

import ast
from typing import Any, Callable

from . import phase
from .answers import is_listening

_NOT_MEASURED = (
    "This cell was not measured, since netbench did not start this session. "
    "Start it with: netbench track --show-output -- jupyter lab"
)


def _compile(shell: Any, source: str, number: int) -> Callable[[], object]:
    """The function runs the cell and returns the value of its last expression, as %%time does."""
    source = shell.transform_cell(source)
    name = shell.compile.cache(source, number)  # So that a traceback can quote it.
    statements = shell.transform_ast(shell.compile.ast_parse(source, name))
    last = None
    if statements.body and isinstance(statements.body[-1], ast.Expr):
        last = shell.compile(ast.Expression(statements.body.pop().value), name, "eval")
    rest = shell.compile(statements, name, "exec")

    def run() -> object:
        exec(rest, shell.user_global_ns, shell.user_ns)
        return eval(last, shell.user_global_ns, shell.user_ns) if last else None

    return run


def add_magic(shell: Any) -> None:
    def netbench(line: str, source: str) -> object:
        """Runs the cell as a phase, then prints its figures and findings.

        %%netbench [NAME]

        Without a name, the phase is called "cell 3", after the number in the cell's prompt.
        """
        number = len(shell.history_manager.input_hist_raw) - 1
        run = _compile(shell, source, number)
        cell = phase(line.strip() or f"cell {number}").__enter__()
        try:
            return run()
        finally:
            cell.__exit__(None)  # Even after an exception: the session goes on.
            answer = cell._ask("findings")
            print(answer if is_listening() else _NOT_MEASURED, *answer.findings, sep="\n")

    shell.register_magic_function(netbench, "cell")
