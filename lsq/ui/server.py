"""What the server does besides running pages: it serves our JavaScript, and frees memory."""

import asyncio
import ctypes
import gc
import hashlib
import mimetypes
import platform
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles
from streamlit.runtime import Runtime

from lsq.base import MEGABYTE
from lsq.data.reader import release_memory
from lsq.ui.state import SESSION_KEY

ICON = str(Path(__file__).with_name("icon.svg"))
LOGO = str(Path(__file__).with_name("logo.svg"))
COMPONENTS = {
    "live": Path(__file__).parents[1] / "views" / "live",
    "racing": Path(__file__).parents[1] / "views" / "racing",
    "keeper": Path(__file__).with_name("keeper"),
    "shell": Path(__file__).with_name("shell"),
}
_SOURCES = b"".join(path.read_bytes() for folder in COMPONENTS.values() for path in sorted(folder.glob("*.js")))
# The address changes with the content, so a browser never runs a cached old version.
ASSETS = f"/lsq-assets/{hashlib.sha256(_SOURCES).hexdigest()[:12]}"
_SWEEP_SECONDS = 5
_M_MMAP_THRESHOLD = -3


def routes() -> list[BaseRoute]:
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it registered as plain text
    return [Mount(f"{ASSETS}/{name}", StaticFiles(directory=folder)) for name, folder in COMPONENTS.items()]


@asynccontextmanager
async def lifespan(_: Any) -> AsyncIterator[None]:
    if platform.libc_ver()[0] == "glibc":
        # By default, arrays of up to 32 MB come from per-thread heaps that never shrink.
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, MEGABYTE)
    task = asyncio.create_task(_free_departed_visitors())
    yield
    task.cancel()


async def _free_departed_visitors() -> None:
    """Streamlit drops an expired session only when it next looks at its store, so on a quiet server, never."""
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        if _close_expired_sessions():
            gc.collect()
            release_memory()


def _close_expired_sessions() -> bool:
    sessions: Any = Runtime.instance()._session_mgr
    with sessions._storage_lock:
        expired = sessions._session_storage._cache.expire()
    for _, info in expired:
        info.session.shutdown()
        # Emptied by hand, since Streamlit keeps hold of the last session that it served.
        if SESSION_KEY in info.session.session_state:
            vars(info.session.session_state[SESSION_KEY]).clear()
    return bool(expired)
