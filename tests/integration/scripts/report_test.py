"""Tests the GPU benchmark's verdicts, on made-up times and answers. It needs no GPU."""

import io
import unittest
from contextlib import redirect_stdout
from dataclasses import replace

import peers
import torch
from answers import judge
from report import Result, summarise


def result(speed: float, suite: str = "main") -> Result:
    """torch.compile is the better peer."""
    return Result(suite, "rows", "some", 100, 1000, 100 * speed, copy=90, error=0, right=True)


def passes(*results: Result, with_compiled: bool = True) -> bool:
    with redirect_stdout(io.StringIO()):
        return summarise(list(results), main_count=2, with_compiled=with_compiled)


class TargetsTest(unittest.TestCase):
    def test_the_mean_may_fall_short_by_five_per_cent(self) -> None:
        self.assertTrue(passes(result(1), result(1.2)))
        self.assertFalse(passes(result(1), result(1.19)))

    def test_the_slowest_may_fall_short_by_five_per_cent(self) -> None:
        self.assertTrue(passes(result(0.77), result(9)))
        self.assertFalse(passes(result(0.75), result(9)))

    def test_the_better_peer_counts(self) -> None:
        self.assertFalse(passes(replace(result(2), eager=70), result(9)))
        self.assertEqual(replace(result(2), compiled=None).speed, 10)

    def test_a_part_of_the_suite_is_judged_by_its_slowest_alone(self) -> None:
        self.assertTrue(passes(result(0.9)))
        self.assertFalse(passes(result(0.7)))

    def test_the_other_suite_has_no_targets(self) -> None:
        self.assertTrue(passes(result(1.2), result(1.2), result(0.1, "other")))

    def test_a_wrong_answer_always_fails(self) -> None:
        wrong = replace(result(2, "other"), right=False)
        self.assertFalse(passes(result(2), result(2), wrong))
        self.assertFalse(passes(wrong, with_compiled=False))


class AnswersTest(unittest.TestCase):
    def setUp(self) -> None:
        torch.manual_seed(0)

    def test_one_wrong_element_in_a_million_is_found(self) -> None:
        for dtype in (torch.bfloat16, torch.float32, torch.float64):
            operands = [torch.randn(1000, 1000, dtype=dtype)]
            theirs = peers.softmax(*operands)
            self.assertTrue(judge(peers.softmax, operands, theirs, theirs)[1])
            for factor in (1.5, torch.nan):
                ours = theirs.clone()
                ours[7, 7] *= factor
                self.assertFalse(judge(peers.softmax, operands, ours, theirs)[1])

    def test_indices_must_be_exact(self) -> None:
        operands = [torch.randn(10, 30000)]
        theirs = peers.row_argmax(*operands)
        self.assertTrue(judge(peers.row_argmax, operands, theirs, theirs)[1])
        self.assertFalse(judge(peers.row_argmax, operands, theirs + 1, theirs)[1])

    def test_a_centre_must_be_the_nearest(self) -> None:
        operands = [torch.randn(100, 4), torch.randn(8, 4)]
        theirs = peers.nearest_centre(*operands)
        self.assertTrue(judge(peers.nearest_centre, operands, theirs, theirs)[1])
        self.assertFalse(judge(peers.nearest_centre, operands, (theirs + 1) % 8, theirs)[1])

    def test_draws_must_have_their_distribution(self) -> None:
        draws = torch.randn(10**6)
        self.assertTrue(judge(peers.normal, [draws], draws, draws)[1])
        self.assertFalse(judge(peers.normal, [draws], draws * 1.03, draws)[1])
        self.assertFalse(judge(peers.uniform, [draws], draws, draws)[1])


if __name__ == "__main__":
    unittest.main()
