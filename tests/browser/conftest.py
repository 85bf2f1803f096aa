import pytest

from tests.browser import driving
from tests.helpers import unavailable


@pytest.fixture(scope="session")
def browser():
    if not driving.find_chromium():
        unavailable("Chromium is not on PATH, and LSQ_CHROMIUM does not name it")
    with driving.chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server(browser):
    with driving.serving() as server:
        yield server


@pytest.fixture
def blank(browser, request):
    """A page that fails the test if a script throws, or if any request leaves loopback."""
    marker = request.node.get_closest_marker("page")
    page, faults, requests = driving.new_page(browser, **(marker.kwargs if marker else {})), [], []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", lambda sent: requests.append(sent.url))
    page.on("websocket", lambda socket: requests.append(socket.url))
    yield page
    page.context.close()
    assert faults == []
    assert requests
    assert [
        url
        for url in requests
        if not url.startswith(("http://127.0.0.1:", "ws://127.0.0.1:", "blob:", "data:", "file:"))
    ] == []


@pytest.fixture
def page(blank, server):
    blank.goto(server.url)
    driving.wait_for_views(blank)
    driving.settle(blank)
    return blank
