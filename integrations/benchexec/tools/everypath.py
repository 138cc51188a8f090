"""BenchExec's tool-info module for Everypath."""

from collections.abc import Sequence

from benchexec import result
from benchexec.tools.template import BaseTool2

# A rejected witness allows no failing run, which is what a validator's `true` says.
ANSWERS = {
    "proved": result.RESULT_TRUE_PROP,
    "vacuous": result.RESULT_TRUE_PROP,
    "rejected": result.RESULT_TRUE_PROP,
    "refuted": result.RESULT_FALSE_PROP,
    "confirmed": result.RESULT_FALSE_PROP,
}
BAD_INPUT = 2
# Solvers race on two cores, and javac needs time as well.
SHARE_OF_CPU_TIME = 0.45


class Tool(BaseTool2):
    """Verifies Java programs or, given the option `--witness FILE`, validates a violation witness."""

    def name(self) -> str:
        return "Everypath"

    def executable(self, tool_locator: BaseTool2.ToolLocator) -> str:
        return str(tool_locator.find_executable("everypath"))  # type: ignore[no-untyped-call]

    def version(self, executable: str) -> str:
        return str(self._version_from_tool(executable, line_prefix="everypath"))  # type: ignore[no-untyped-call]

    def cmdline(
        self, executable: str, options: Sequence[str], task: BaseTool2.Task, rlimits: BaseTool2.ResourceLimits
    ) -> list[str]:
        given = {option.partition("=")[0] for option in options}
        command = [executable, "validate" if "--witness" in given else "verify", "--no-cache", *options]
        if task.property_file:
            command += ["--property", task.property_file]
        if rlimits.cputime and "--timeout" not in given:
            command += ["--timeout", f"{rlimits.cputime * SHARE_OF_CPU_TIME:g}"]
        return [*command, *task.input_files]

    def determine_result(self, run: BaseTool2.Run) -> str:
        if run.exit_code.value == BAD_INPUT:
            return str(result.RESULT_ERROR)
        answers = (ANSWERS.get(line.partition(" ")[0]) for line in run.output)
        return str(next(filter(None, answers), result.RESULT_UNKNOWN))
