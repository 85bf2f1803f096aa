"""`lsq` as a person starts it: with a browser, a file, or a name for the network."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.driving import OTHER_NAME, new_page, serving, wait_for_views
from tests.helpers import run_command

COMMAND = [sys.executable, "-m", "lsq"]


def eventually(path):
    for _ in range(300):
        if path.exists() and path.read_text().endswith("\n"):
            return path.read_text()
        time.sleep(0.1)
    raise AssertionError(f"{path.name} was never written")


def test_it_opens_the_browser_on_the_file_and_nothing_covers_the_controls(blank, tmp_path):
    (opener := tmp_path / "opener").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    opener.chmod(0o755)
    (tmp_path / "mine.csv").write_text("dose,effect\n1,3\n2,5\n")
    (tmp_path / ".claude").mkdir()  # a home like this gets Streamlit's advert
    with serving([*COMMAND, str(tmp_path / "mine.csv"), "--port"], BROWSER=str(opener), HOME=str(tmp_path)) as server:
        assert eventually(tmp_path / "opened").strip() == server.url.replace("127.0.0.1", "localhost")
        blank.goto(server.url)
        expect(blank.get_by_test_id("lsq-equation")).to_contain_text("effect = 1 + 2 · dose")
        blank.get_by_role("button", name="More").click(trial=True)
        assert "skill" not in blank.inner_text("body").lower()


@pytest.mark.parametrize("given", [f"{OTHER_NAME}:PORT", f"http://{OTHER_NAME}/"])
def test_a_visit_under_another_name(browser, tmp_path, given):
    (tmp_path / "mine.csv").write_text("dose,effect\n1,3\n2,5\n")
    # The test stays on loopback, where the real command would listen on every interface.
    code = "import sys, lsq.launcher as own, lsq.cli; own._EVERYWHERE = own._LOOPBACK; port = sys.argv.pop(); "
    code += f"sys.stdout = open({str(tmp_path / 'said')!r}, 'w'); "
    code += "lsq.cli.main([word.replace('PORT', port) for word in sys.argv[1:]])"
    arguments = [str(tmp_path / "mine.csv"), "--serve-as", given, "--port", "PORT"]
    with serving([sys.executable, "-c", code, *arguments], BROWSER="true") as server:
        address = server.url.replace("127.0.0.1", OTHER_NAME)
        assert f"The address to hand out: {address}\n" in eventually(tmp_path / "said")
        page = new_page(browser)
        page.goto(address)
        wait_for_views(page)
        assert "effect" not in page.inner_text("body")  # the owner's file is not for visitors
        page.context.close()


def test_a_name_that_cannot_be_one_is_refused():
    code, _, error = run_command("--serve-as", "my pc")
    assert (code, "not a computer's name" in error) == (2, True)


def test_redirected_output_is_readable_under_a_windows_code_page(tmp_path):
    Path(tmp_path, "a.csv").write_text("Δt,y\n1,3\n2,1\n", encoding="utf-8")
    done = subprocess.run(
        [*COMMAND, "fit", tmp_path / "a.csv"], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert done.stdout.decode().startswith("y = 5 - 2 · Δt")
