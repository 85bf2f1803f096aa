"""Many visitors click at one replica on loopback. They speak Streamlit's protocol, to spare the cores."""

import asyncio
import time

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.measuring import Rows, mb, ms
from tests.browser.driving import serving

_SECONDS, _SECONDS_BETWEEN_CLICKS = 40, 10
_EXAMPLES = ("bowl", "ten", "valley", "houses")


async def _run(socket: ClientConnection, example: str, toggle: str = "", is_on: bool = False) -> tuple[str, bool]:
    """Run the Fit page with its toggle for scaling set so, and return the toggle's id and its first value."""
    asking = BackMsg(rerun_script={"query_string": f"example={example}"})
    if toggle:
        asking.rerun_script.widget_states.widgets.add(id=toggle, bool_value=is_on)
    await socket.send(asking.SerializeToString())
    found = "", False
    while (message := ForwardMsg.FromString(await socket.recv())).WhichOneof("type") != "script_finished":
        if (box := message.delta.new_element.checkbox).label == "Scale features":
            found = box.id, box.default
    assert found[0], "the page did not show its controls"
    return found


async def _visitor(url: str, seed: int, everyone_in: asyncio.Barrier, times: list[float]) -> None:
    rng, example = np.random.default_rng(seed), _EXAMPLES[seed % len(_EXAMPLES)]
    async with connect(f"{url.replace('http', 'ws')}/_stcore/stream", max_size=None, proxy=None) as socket:
        toggle, is_on = await _run(socket, example)
        await everyone_in.wait()
        end = time.perf_counter() + _SECONDS
        while time.perf_counter() + (pause := rng.exponential(_SECONDS_BETWEEN_CLICKS)) < end:
            await asyncio.sleep(pause)
            began, is_on = time.perf_counter(), not is_on
            toggle, _ = await _run(socket, example, toggle, is_on)
            times.append(time.perf_counter() - began)


async def _click_times(url: str, visitors: int) -> list[float]:
    times: list[float] = []
    everyone_in = asyncio.Barrier(visitors)
    await asyncio.gather(*(_visitor(url, seed, everyone_in, times) for seed in range(visitors)))
    return times


def load() -> Rows:
    for visitors in (25, 50, 100):
        with serving() as app:
            middle, slow = np.quantile(asyncio.run(_click_times(app.url, visitors)), [0.5, 0.9])
            size = psutil.Process(app.pid).memory_info().rss
        work = f"{visitors} visitors, who each click every {_SECONDS_BETWEEN_CLICKS} s on average"
        yield work, f"median {ms(middle)}", f"9 in 10 within {ms(slow)}", mb(size)
