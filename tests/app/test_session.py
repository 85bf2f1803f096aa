"""What an action does to a visitor's project."""

import threading

import pytest

from lsq.app.session.session import Session
from lsq.data.edits import Edit
from lsq.project import opening
from lsq.project.record import Project
from lsq.project.saved import from_json, to_file, to_json
from lsq.solve.descent.gradient_descent import Descent
from lsq.teach.race import Entrant
from tests.app.pages import Shown, loaded

LINE = "x,z,g,y\n1,4,a,3\n2,1,b,5\n3,7,a,7\n4,2,b,9\n"


def test_a_dragged_rate_goes_with_its_surface_and_a_typed_one_stays():
    for change in ({"scale": False}, {"intercept": False}, {"optimizer": "adam"}, {"features": ["z"]}):
        for typed in (False, True):
            state = loaded(LINE, rate=0.01, typed_rate=typed, steps=15)
            state.change(**change)
            assert (state.project.descent.rate, state.project.descent.steps) == (0.01 if typed else None, 15)


def test_an_emptied_box_goes_back_to_its_default():
    state = loaded(LINE, forgetting=0.9)
    state.change(forgetting=None)
    assert state.project.recursive.forgetting == 1


def test_weights_leave_with_their_feature():
    state = loaded(LINE, features=["x", "g"], weights="x", weighting="1/x")
    state.change(features=["g"])
    assert state.project.spec.weights is None
    assert "The weights went with “x”" in state.notices.messages[0]


def test_moving_the_start_keeps_the_race():
    runs = (Entrant("mine", 0.123),)
    state = loaded(LINE, runs=runs, lineup="own")
    state.change(start=(1, 2))
    assert state.project.race.entrants(state.run.model, state.project.descent) == runs


def test_a_new_row_never_inherits_an_exclusion_and_undo_brings_it_back():
    state = loaded(LINE, excluded=[5])
    state.act(lambda project: project.edit(Edit(deleted=(5,))))
    state.act(lambda project: project.edit(Edit(((6, "x", "5"), (6, "y", "11")), added=(6,))))
    assert state.run.model.rows.lines.tolist() == [2, 3, 4, 6]
    state.act(Project.undo_edit)
    state.act(Project.undo_edit)
    assert (state.run.table.lines.tolist(), state.project.spec.excluded) == ([2, 3, 4, 5], {5})


def test_an_edit_follows_the_files_decimal_mark():
    state = loaded("x;y\n1;0,5\n2;1,25\n")
    state.act(lambda project: project.edit(Edit(((2, "y", "0,773"), (3, "y", "1,250")))))
    assert state.run.model.y.tolist() == [0.773, 1.25]


def test_typed_values_follow_it_too_and_say_so():
    state = loaded("c;A\n20;1,179\n40;1,260\n60;1,341\n80;1,422\n", readings="1,250")
    shown = Shown(state, "predict")
    assert float(shown.table("readings")[0]["c"]) == pytest.approx(37.53, abs=0.005)  # 20 + (1.25 − 1.179) / 0.00405
    assert "“1,250” was read as 1.250" in shown.text


@pytest.mark.parametrize(("name", "data", "cause"), [("empty.csv", b"", "empty"), ("a.lsq", b"PK\x03\x04", "damaged")])
def test_a_file_gets_safe_defaults_and_no_link_and_survives_a_bad_one(name, data, cause):
    state = loaded("secret,y\n1,3\n2,5\n")
    assert (state.project.descent, state.link()) == (Descent(), {})
    state.loader.load_file(name, data)
    state.loader.finish()
    assert cause in state.loader.refusal.message
    assert state.run.fit.coefficients == pytest.approx([1, 2])


def test_a_file_is_read_once_and_a_later_one_wins(monkeypatch):
    reads, release, read_bytes = [], threading.Event(), opening.read_bytes

    def slowly(data, *rest):
        reads.append(data)
        release.wait(10)
        return read_bytes(data, *rest)

    monkeypatch.setattr(opening, "read_bytes", slowly)
    state = Session({})
    state.loader.load_file("same.csv", b"x,y\n1,3\n2,5\n")
    state.loader.load_file("same.csv", b"x,y\n1,4\n2,7\n")
    release.set()
    state.loader.finish()
    state.loader.finish()
    assert state.run.fit.coefficients == pytest.approx([1, 3])
    assert len(reads) == len(set(reads))


def test_work_without_its_file_shows_no_result_until_the_file_comes():
    kept = loaded(LINE, features=["z"], steps=7).project
    state = Session({})
    state.loader.load(from_json(to_json(kept), {}))
    shown = Shown(state, "diagnose")
    assert "“file.csv” is needed again" in shown.text
    assert not shown.app.header
    state.loader.load_file("renamed.csv", LINE.encode())
    state.loader.finish()
    assert (state.project.spec, state.project.descent) == (kept.spec, kept.descent)


def test_the_uploader_opens_a_project():
    saved = loaded(LINE, method="ols", features=["x", "z"], excluded=[3]).project
    state = Session({})
    state.loader.load_file("renamed.zip", to_file(saved))
    state.loader.finish()
    assert state.project == saved
