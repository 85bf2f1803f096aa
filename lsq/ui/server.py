"""What the server does besides running pages: it serves the live views' files, and frees memory."""

import asyncio
import gc
import hashlib
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import plotly
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles
from streamlit.runtime import Runtime

from lsq.data.reader import release_memory

ICON = str(Path(__file__).with_name("icon.svg"))
LOGO = str(Path(__file__).with_name("logo.svg"))
LIVE = Path(__file__).with_name("live")
_SOURCES = b"".join(path.read_bytes() for path in sorted(LIVE.glob("*.js")))
# The address changes with the content, so a browser never runs a cached old version.
ASSETS = f"/lsq-assets/{hashlib.sha256(_SOURCES + plotly.__version__.encode()).hexdigest()[:12]}"
_SWEEP_SECONDS = 5


def routes() -> list[BaseRoute]:
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it registered as plain text
    return [
        Mount(f"{ASSETS}/live", StaticFiles(directory=LIVE)),
        Mount(f"{ASSETS}/plotly", StaticFiles(directory=Path(plotly.__file__).with_name("package_data"))),
    ]


@asynccontextmanager
async def lifespan(_: Any) -> AsyncIterator[None]:
    task = asyncio.create_task(_free_departed_visitors())
    yield
    task.cancel()


async def _free_departed_visitors() -> None:
    """Streamlit drops an expired session only when it next looks at its store, so on a quiet server, never."""
    sessions: Any = Runtime.instance()._session_mgr
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        with sessions._storage_lock:
            expired = len(sessions._session_storage._cache.expire())
        if expired:
            gc.collect()
            release_memory()
