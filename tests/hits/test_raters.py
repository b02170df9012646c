from statistics import mean

from hits.raters import SimulatedRater


def judgements(similarity):
    raters = [SimulatedRater(seed=str(n), similarity=lambda *_: similarity) for n in range(300)]
    return [rater.judge("dog, cat", "Animals") for rater in raters]


def test_raters_say_yes_when_the_descriptor_fits_and_no_when_it_does_not():
    assert mean(fits for fits, _, _ in judgements(0.5)) > 0.98
    assert mean(fits for fits, _, _ in judgements(-0.05)) < 0.02


def test_a_close_call_splits_raters_and_lowers_their_confidence():
    close, clear = judgements(0.15), judgements(0.5)
    assert 0.4 < mean(fits for fits, _, _ in close) < 0.6
    assert mean(sure for _, sure, _ in close) < mean(sure for _, sure, _ in clear) - 1
    assert {sure for _, sure, _ in close + clear} <= {1, 2, 3, 4, 5}


def test_some_raters_are_more_lenient_than_others():
    raters = [SimulatedRater(seed=str(n), similarity=lambda *_: 0.15) for n in range(30)]
    rates = [mean(rater.judge(f"word {n}", "Topic")[0] for n in range(200)) for rater in raters]
    assert max(rates) - min(rates) > 0.4
