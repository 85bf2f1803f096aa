"""Start the app through Streamlit's own command, which finds the config beside app.py."""

import secrets
import socket
import threading
import time
import webbrowser
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from lsq.base import InputError
from lsq.wording import quoted

_USUAL_PORTS = range(8501, 8601)
_LOOPBACK, _EVERYWHERE = "127.0.0.1", "0.0.0.0"


@dataclass(frozen=True)
class _Offer:
    name: str
    data: bytes
    password: str  # empty while only this computer can connect


_offer: _Offer | None = None


def file_to_open(parameters: Mapping[str, str]) -> tuple[str, bytes] | None:
    """The file that was named on the command line. Visitors from the network never get it."""
    if _offer is None:
        return None
    given = parameters.get("open", "")
    is_owner = not _offer.password or secrets.compare_digest(given.encode(), _offer.password.encode())
    return (_offer.name, _offer.data) if is_owner else None


def launch(file: tuple[str, bytes] | None, port: int | None, browser: bool, serve_as: list[str]) -> None:
    global _offer
    hosts, port = _hosts_and_port(serve_as, port)
    address = _EVERYWHERE if hosts else _LOOPBACK
    port = _free_port(address, port)
    _offer = file and _Offer(*file, secrets.token_urlsafe(16) if hosts else "")
    own = f"http://localhost:{port}" + (f"/?open={_offer.password}" if _offer and _offer.password else "")
    lines = [f"lsq is at {own}", *(f"The address to hand out: http://{host}:{port}" for host in hosts)]
    threading.Thread(target=_announce, args=(port, lines, own if browser else None), daemon=True).start()

    package = Path(__file__).parent
    installed = package / "_app" / "app.py"
    arguments = ["run", str(installed if installed.exists() else package.parent / "app.py")]
    # As flags, so that neither the environment nor a personal Streamlit config can widen them.
    arguments += [f"--server.address={address}", f"--server.port={port}", "--browser.gatherUsageStats=false"]
    arguments += [f"--server.allowedHosts={host}" for host in ("localhost", _LOOPBACK, *hosts)]
    arguments += [f"--browser.serverAddress={host}" for host in hosts[:1]]
    arguments += ["--server.headless=true", "--logger.hideWelcomeMessage=true"]
    from streamlit.web import cli

    cli.main(arguments, prog_name="lsq")


def _hosts_and_port(serve_as: list[str], port: int | None) -> tuple[list[str], int | None]:
    """People give a whole address as readily as a name."""
    hosts = []
    for text in serve_as:
        try:
            parts = urlsplit(text.strip() if "//" in text else f"//{text.strip()}")
            host, own_port = (parts.hostname or "").encode("idna").decode(), parts.port
        except ValueError:
            host = ""
        if not host.replace(".", "").replace("-", "").replace("_", "").isalnum():
            raise InputError(f"{quoted(text)} is not a computer's name or IPv4 address (--serve-as pc.local).")
        if own_port and port not in (None, own_port):
            raise InputError(f"{quoted(text)} names the port {own_port}, but the app is to use {port}.")
        hosts.append(host)
        port = port or own_port
    return hosts, port


def _free_port(address: str, wanted: int | None) -> int:
    for port in [wanted] if wanted else _USUAL_PORTS:
        with suppress(OSError), socket.create_server((address, port)):
            return port
    raise InputError(f"The port {wanted or _USUAL_PORTS[0]} is taken or not allowed. Choose another (--port).")


def _announce(port: int, lines: list[str], url_to_open: str | None) -> None:
    """Once the server answers. Given an `st.App`, Streamlit opens no browser itself."""
    while True:
        with suppress(OSError), socket.create_connection((_LOOPBACK, port), timeout=1):
            break
        time.sleep(0.1)
    print(*lines, "Press Ctrl+C to stop it.", sep="\n", flush=True)
    if url_to_open:
        webbrowser.open(url_to_open)
