import json

from tests.released.interface import RECORD, breaks, interface


def test_all_that_was_released_is_still_there_and_all_that_is_there_is_recorded():
    released, current = json.loads(RECORD.read_text()), interface()
    assert breaks(released, current) == []
    assert current == released, "run: python -m tests.released.interface"


def test_what_counts_as_a_break():
    released = {"gone": [], "f": ["1:a!", "2:b", "c"], "g": ["x!"]}
    assert breaks(
        released, {"f": ["1:a!", "2:d", "3:b", "c!"], "g": ["x", "y"], "new": ["z!"]}
    ) == [
        "gone is gone",
        "f lost 2:b",
        "f now needs c!",
    ]
