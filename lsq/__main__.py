"""The command starts here. A short fit is mostly Python starting and ending, so this keeps both brief."""

import atexit
import gc
import importlib.util
import os
import sys

# SciPy copies each of NumPy's names, which would load its Fortran compiler and its test kit.
_SELDOM_NEEDED = ("numpy.f2py", "numpy.testing", "lsq.launcher", "lsq.data.workbook", "lsq.solve.search")


def main() -> None:
    """Run the command, and end the process with its status."""
    # Libraries live as long as the process, and looking through them for garbage would take a quarter of a short fit.
    gc.disable()
    status = None
    atexit.register(lambda: _end_at_once(status))  # the first to be registered is the last to run
    if sys.argv[1:2] == ["fit"]:  # the app's threads could meet a module that is half loaded
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # its idle threads would spin while the rest loads
        for name in _SELDOM_NEEDED:
            _load_when_used(name)
    from lsq import cli

    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    status = cli.main()
    sys.exit(status)


def _load_when_used(name: str) -> None:
    """Put a submodule in its package, but run its code only once something is asked of it."""
    if (spec := importlib.util.find_spec(name)) and spec.loader and name not in sys.modules:
        spec.loader = importlib.util.LazyLoader(spec.loader)
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        package, _, own_name = name.rpartition(".")
        setattr(sys.modules[package], own_name, module)


def _end_at_once(status: int | None) -> None:
    """End a command that has finished, without taking its libraries apart one object at a time."""
    if status is not None:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


if __name__ == "__main__":
    main()
