"""Tests the verdicts of benchmarks/cuda/report.py on made-up times."""

import io
import unittest
from contextlib import redirect_stdout

from report import ARRAYS_MOVED, report


def run(changes: dict[str, float | None]) -> tuple[int, str]:
    """Reports times at which every target is met, but for `changes`. None removes a time."""
    times: dict[str, float | None] = {"ndfuse,copy": 2}
    for operation, arrays in ARRAYS_MOVED.items():
        times |= {f"ndfuse,{operation}": arrays, f"eager,{operation}": 6}
        times |= {f"compiled,{operation}": 4}
    lines = [f"{key},8,8,{time}" for key, time in (times | changes).items() if time is not None]
    with redirect_stdout(io.StringIO()) as output:
        status = report(lines)
    return status, output.getvalue().splitlines()[-1]


class ReportTest(unittest.TestCase):
    def test_each_target_is_met_just_inside_its_limit(self) -> None:
        for key, time in (("ndfuse,add", 3.5), ("eager,softmax", 2), ("eager,add_layer_norm", 4.5)):
            self.assertEqual(run({key: time}), (0, "13 targets met, 0 missed, 0 not run"), key)

    def test_each_target_is_missed_just_outside_it(self) -> None:
        for key, time in (
            ("ndfuse,add", 3.6),
            ("ndfuse,normalize", 2.4),
            ("eager,softmax", 1.9),
            ("compiled,layer_norm", 1.9),
            ("eager,add_layer_norm", 4.4),
        ):
            self.assertEqual(run({key: time}), (1, "12 targets met, 1 missed, 0 not run"), key)

    def test_an_absent_peer_is_not_a_target_met(self) -> None:
        self.assertEqual(run({"eager,add": None}), (0, "12 targets met, 0 missed, 1 not run"))

    def test_an_absent_time_of_ours_fails(self) -> None:
        self.assertEqual(run({"ndfuse,softmax": None})[0], 1)
        self.assertEqual(run({"ndfuse,copy": None})[0], 1)


if __name__ == "__main__":
    unittest.main()
