"""Start the app through Streamlit's own command, which finds the config beside app.py."""

from pathlib import Path

from streamlit.web import cli


def launch(port: int | None, browser: bool, serve_as: list[str]) -> None:
    package = Path(__file__).parent
    installed = package / "_app" / "app.py"
    arguments = ["run", str(installed if installed.exists() else package.parent / "app.py")]
    # As flags, so that neither the environment nor a personal Streamlit config can widen them.
    arguments += [f"--server.address={'0.0.0.0' if serve_as else '127.0.0.1'}", "--browser.gatherUsageStats=false"]
    arguments += [f"--server.allowedHosts={host}" for host in ("localhost", "127.0.0.1", *serve_as)]
    if serve_as:
        arguments.append(f"--browser.serverAddress={serve_as[0]}")
    if port is not None:
        arguments.append(f"--server.port={port}")
    if not browser:
        arguments.append("--server.headless=true")
    cli.main(arguments, prog_name="lsq")
