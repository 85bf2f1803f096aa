"""The command starts here."""

import gc


def main() -> int:
    # Libraries live as long as the process, and looking through them for garbage would take a quarter of a short fit.
    gc.disable()
    from lsq import cli

    gc.freeze()
    gc.enable()
    code = cli.main()
    gc.freeze()  # Python would otherwise look once more as it exits
    return code


if __name__ == "__main__":
    raise SystemExit(main())
