"""The shipped nginx configuration, with TLS, a path and two replicas, inside another site's frame."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.driving import OTHER_NAME, new_page, serving, upload
from tests.browser.keeping import shows, wait_until_idle
from tests.helpers import unavailable

SHIPPED = Path(__file__).parents[2] / "deploy" / "nginx.conf"
MINE = "dose,effect\n1,3\n2,5\n3,8\n"


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def nginx(folder, port, replicas):
    """Run the shipped configuration, with only its name, its ports and its certificate changed."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if not (program and shutil.which("openssl")):
        unavailable("nginx or openssl is not installed")
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={OTHER_NAME} -keyout privkey.pem -out fullchain.pem"
    subprocess.run(["openssl", *request.split()], cwd=folder, check=True, capture_output=True)
    changes = {"8501": replicas[0], "8502": replicas[1], "listen 443": f"listen 127.0.0.1:{port}"}
    changes |= {"stats.example.edu": OTHER_NAME, "/etc/lsq": folder}
    shipped = re.sub("|".join(changes), lambda found: str(changes[found[0]]), SHIPPED.read_text())
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "main.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {scratch}\n{shipped} }}"
    )
    process = subprocess.Popen([program, "-p", folder, "-c", "main.conf", "-e", "stderr"])
    try:
        while process.poll() is None and not (folder / "nginx.pid").exists():  # it is written once nginx listens
            time.sleep(0.02)
        yield
    finally:
        process.kill()
        process.wait()


def test_work_in_a_frame_carries_on_when_its_replica_stops(browser, tmp_path):
    def replica():
        [cookie] = [cookie for cookie in page.context.cookies() if cookie["name"] == "lsq_replica"]
        return int(cookie["value"])

    def load(content, name):
        upload(app, content, name)
        shows(app, name)
        # A private window refuses another site's frame all storage, so the page itself holds the work.
        expect(app.get_by_test_id("lsq-keeper")).to_contain_text("refuses to keep your work")
        wait_until_idle(app)

    port, *ports = free_ports(3)
    address = f"https://{OTHER_NAME}:{port}/lsq/"
    command = [sys.executable, "-m", "lsq", "--no-browser", "--serve-as", address, "--port"]
    with ExitStack() as stack:
        stack.enter_context(nginx(tmp_path, port, ports))
        replicas = {own: stack.enter_context(serving(command, own)) for own in ports}
        page = new_page(browser, ignore_https_errors=True)
        stack.callback(page.context.close)
        page.goto(f"http://127.0.0.1:{ports[0]}/lsq/_stcore/health")  # any page of another site will do
        page.set_content(f"<iframe src='{address}data' width=1300 height=740></iframe>")
        app = page.frames[1]
        shows(app, "Rows left out")
        load(MINE, "mine.csv")
        app.get_by_role("combobox", name="Model").click()
        app.get_by_role("option", name="Polynomial").click()
        expect(app.get_by_label("Polynomial degree")).to_be_visible()
        wait_until_idle(app)

        stale, first = app.get_by_label("Polynomial degree").element_handle(), replica()
        os.kill(replicas[first].pid, signal.SIGKILL)
        stale.wait_for_element_state("hidden")
        expect(app.get_by_label("Polynomial degree")).to_have_value("2")
        shows(app, "mine.csv: 3 rows")
        assert replica() in set(ports) - {first}

        wait_until_idle(app)
        load(MINE + "4,12\n", "longer.csv")
        app.get_by_role("link", name="Fit", exact=True).click()
        expect(app.get_by_test_id("lsq-equation")).to_contain_text("effect = 2 + 0.5 · dose + 0.5 · dose²")
        expect(app.get_by_test_id("lsq-line").locator("svg").first).to_be_visible()
        assert not [path for kind in ("client_body", "proxy") for path in (tmp_path / kind).rglob("*")]
