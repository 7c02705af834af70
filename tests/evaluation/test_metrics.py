import ir_measures
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shotseek.evaluation import metrics
from shotseek.evaluation.metrics import Outcome

A, B = Outcome([1, 3, 8], 3, 10), Outcome([3, 5], 2, 10)


def near(value):
    return pytest.approx(value, abs=5e-5)


def test_the_worked_examples():
    assert [metrics.precision(A, 5), metrics.recall(A, 5), metrics.recall(B, 5)] == near([0.4, 0.6667, 1])
    assert metrics.raw_curve(A) == [(1 / 3, 1), (2 / 3, 2 / 3), (1, 0.375)]
    assert metrics.mean_curve([A, B]) == near([0.7] * 4 + [0.5333] * 3 + [0.3875] * 4)
    assert [metrics.average_precision(A), metrics.average_precision(A, 5)] == near([0.6806, 0.5556])
    assert [metrics.nmrr(A, 6), metrics.nmrr(B, 6), metrics.nmrr(B, 4)] == near([0.3333, 0.4167, 0.7143])
    assert [metrics.e_measure(o, cut) for cut in (5, 32) for o in (A, B)] == near([0.5, 0.5714, 0.4615, 0.3333])
    assert [metrics.ndcg(A), metrics.ndcg(B)] == near([0.7466, 0.5308])
    expected = {
        "map": 0.5236,
        "r@1": 0.5,
        "r@5": 1,
        "median_rank": 2,
        "anmrr": 0.375,
        "anmrr_2g": 0.5238,
        "ndcg": 0.6387,
    }
    summary = metrics.summarise([A, B], "ab", "ab")
    assert {name: summary[name] for name in expected} == near(expected)


def test_median_rank_and_queries_with_no_hit():
    assert metrics.summarise([Outcome([r], 1, 50) for r in (1, 2, 7, 30)], "aaaa", "aaaa")["median_rank"] == 4.5
    missed = metrics.summarise([Outcome([], 2, 10)], "a", "b")
    assert [missed[name] for name in ("median_rank", "map", "anmrr", "e_measure", "ndcg")] == [11, 0, 1, 0, 0]


def test_leave_one_group_out_accuracy():
    items = list(zip([0, 1, 4, 5, 9, 10], "aabbaa", [1, 2, 1, 2, 3, 3], strict=True))
    predicted = [
        metrics.vote([label for _, label in sorted((abs(x - y), label) for y, label, other in items if other != group)])
        for x, _, group in items
    ]
    summary = metrics.summarise([A] * 6, "aabbaa", predicted)
    assert (predicted, summary["accuracy"], summary["class_mean_accuracy"]) == (list("aabbbb"), near(0.6667), 0.75)
    assert [metrics.vote("baab", k) for k in (2, 3, 4, 9)] == list("babb")


@given(st.lists(st.booleans(), min_size=1, max_size=40), st.integers(1, 4))
def test_agreement_with_trec_eval(relevance, unretrieved):
    ranks = [rank for rank, relevant in enumerate(relevance, 1) if relevant]
    outcome = Outcome(ranks, len(ranks) + unretrieved, 50)
    truth = {"q": {f"d{rank}": 1 for rank in [*ranks, *range(100, 100 + unretrieved)]}}
    run = {"q": {f"d{rank}": -float(rank) for rank in range(1, len(relevance) + 1)}}
    ours = {
        ir_measures.AP: metrics.average_precision(outcome),
        ir_measures.AP @ 5: metrics.average_precision(outcome, 5),
        ir_measures.P @ 20: metrics.precision(outcome, 20),
        ir_measures.R @ 5: metrics.recall(outcome, 5),
        ir_measures.Success @ 5: metrics.summarise([outcome], "a", "a")["r@5"],
        ir_measures.IPrec @ 0.0: metrics.interpolated_precision(outcome)[0],
    }
    assert ir_measures.calc_aggregate(ours, truth, run) == pytest.approx(ours)
