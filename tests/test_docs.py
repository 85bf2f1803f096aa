"""The manual's commands run, its links lead somewhere, and it names all that it should."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from lsq.cli import main
from lsq.data.examples import EXAMPLES
from tests.helpers import run_command

ROOT = Path(__file__).parents[1]
PAGES = {str(path.relative_to(ROOT)): path.read_text("utf-8") for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}


def blocks(text, kind):
    return re.findall(f"```{kind}\n(.*?)```", text, re.DOTALL)


def anchors(text):
    headings = re.findall("^#+ (.*)", re.sub("```.*?```", "", text, flags=re.DOTALL), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def samples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "docs" / "data", tmp_path / "data"))


COMMANDS = sorted(
    {line for text in PAGES.values() for block in blocks(text, "sh") for line in re.findall("^lsq fit .*", block, re.M)}
)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_runs(command, samples):
    code, out, err = run_command(*shlex.split(command, comments=True)[1:])
    assert (code, err) == (0, "")
    assert "R²" in out or '"r_squared"' in out


@pytest.mark.parametrize("program", sorted({block for text in PAGES.values() for block in blocks(text, "python")}))
def test_a_program_runs(program, samples, capsys):
    exec(program, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", sorted(PAGES))
def test_every_link_and_path_leads_somewhere(page):
    broken = []
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / file if file else ROOT / page
        if not target.exists() or (anchor and anchor not in anchors(target.read_text("utf-8"))):
            broken.append(f"{file}#{anchor}")
    paths = re.findall(r"`((?:lsq|tests|pages|deploy)/[\w/.-]*)`", PAGES[page])
    assert [*broken, *(path for path in paths if not (ROOT / path).exists())] == []


def test_every_example_is_listed():
    assert [key for key, own in EXAMPLES.items() if f"`{key}`" not in PAGES["docs/app.md"]] == []


def test_every_flag_is_documented(capsys):
    with pytest.raises(SystemExit):
        main(["fit", "--help"])
    flags = set(re.findall(r"--(?:no-)?([a-z-]+)", capsys.readouterr().out)) - {"help"}
    documented = re.findall(r"--(?:no-)?([a-z-]+)", PAGES["docs/reference.md"] + PAGES["docs/files.md"])
    assert flags - set(documented) == set()
