"""Each comparative sentence is checked against textbook runs. `python -m benchmarks claims` does many more."""

from benchmarks.claims import checked

MAIN_KINDS = {
    "One limit everywhere",
    "Fastest",
    "Best for N steps",
    "Zone: good",
    "It would take about N steps",
    "Within x%",
    "The methods agree",
    "A fix works",
    "The raw-rate warning",
    "Four rates",
    "Scaling is quicker",
    "Single rows",
    "Momentum beats plain descent",
}


def test_what_is_said_about_a_descent_is_true():
    counts, false = checked(range(9))
    assert false == []
    assert set(counts) >= MAIN_KINDS
