"""The command starts here. A short fit is mostly Python starting and ending, so this keeps both brief."""

import atexit
import gc
import importlib.util
import os
import sys


def main() -> None:
    """Run the command, and end the process with its status."""
    # Libraries live as long as the process, and looking through them for garbage would take a quarter of a short fit.
    gc.disable()
    atexit.register(lambda: _end_at_once(status))  # the first to be registered is the last to run
    status = None
    from lsq import cli

    # SciPy copies each of NumPy's names, which would load its Fortran compiler and its test kit.
    _load_when_used("numpy", "f2py")
    _load_when_used("numpy", "testing")
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    status = cli.main()
    sys.exit(status)


def _load_when_used(package: str, name: str) -> None:
    """Give an imported package a submodule whose code runs only once something is asked of it."""
    whole_name = f"{package}.{name}"
    if whole_name not in sys.modules and (spec := importlib.util.find_spec(whole_name)) and spec.loader:
        spec.loader = importlib.util.LazyLoader(spec.loader)
        module = sys.modules[whole_name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        setattr(sys.modules[package], name, module)


def _end_at_once(status: int | None) -> None:
    """End a command that has finished, without taking its libraries apart one object at a time."""
    if status is not None:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


if __name__ == "__main__":
    main()
