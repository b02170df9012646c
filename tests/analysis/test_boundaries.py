import numpy as np
import pytest
from scipy.stats import multivariate_normal

from analysis.after_stopping import Repeated, Stopped, normal_score
from analysis.boundaries import boundaries, error_of_repeated_tests, even_fractions
from analysis.estimates import Estimate

# rpact 3.3.4, by boundaries.R: the bounds for success and for futility, then the full size and
# the expected sizes with and without the planned difference, over the size of a fixed study.
RPACT = [
    (
        (even_fractions(5), 0.05, True),
        [3.090232, 2.714112, 2.472777, 2.278133, 2.056597],
        [0, 0, 0.8153958, 1.3972567],
        [1.0931037, 0.7585598, 0.7662348],
    ),
    (
        (even_fractions(3), 0.05 / 3, True),
        [3.113017, 2.740038, 2.471067],
        [0, 1.37926],
        [1.0651160, 0.8134984, 0.7664240],
    ),
    (
        (even_fractions(2), 0.05, True),
        [2.497705, 1.997155],
        [0.4441869],
        [1.0469554, 0.8538307, 0.8608106],
    ),
    (
        (even_fractions(8), 0.05, True),
        [3.359354, 3.017391, 2.804831, 2.637845, 2.496458, 2.370643, 2.247175, 2.074831],
        [0, 0, 0, 0.4917829, 0.7901931, 1.2107864, 1.6150103],
        [1.1139012, 0.7308223, 0.7228948],
    ),
    (
        ((0.3, 0.55, 1), 0.05, False),
        [2.840804, 2.500618, 2.033633],
        [0, 0],
        [1.035340, 0.841472, 1.027129],
    ),
]
FIVE = boundaries(even_fractions(5))


@pytest.mark.parametrize(("asked", "success", "futility", "sizes"), RPACT)
def test_boundaries_and_sizes_match_rpact(asked, success, futility, sizes):
    rule = boundaries(*asked[:2], futility=asked[2])
    assert rule.success == pytest.approx(success, abs=1e-4)
    assert rule.futility[:-1] == pytest.approx(futility, abs=2e-4)
    shares = np.array([1, rule.expected_share(rule.drift_for()), rule.expected_share(0)])
    assert rule.inflation() * shares == pytest.approx(sizes, abs=2e-4)
    assert rule.power(0) == pytest.approx(asked[1])


@pytest.mark.parametrize("drift", [0, 1.5, 3, -5])
def test_the_chance_of_a_larger_estimate_matches_simulated_paths(drift):
    fractions = np.array(FIVE.fractions)
    steps = np.random.default_rng(1).normal(drift / 5, 0.2**0.5, (100_000, 5))
    z = steps.cumsum(axis=1) / fractions**0.5
    look = ((abs(z) >= FIVE.success) | (abs(z) < FIVE.futility)).argmax(axis=1)
    means = z[np.arange(len(z)), look] / fractions[look] ** 0.5
    for share in (0.025, 0.5, 0.975):
        found = FIVE.chance_of_more(np.quantile(means, 1 - share), drift)
        assert found == pytest.approx(share, abs=4 * (share * (1 - share) / len(z)) ** 0.5)


def test_one_look_gives_the_ordinary_t_test():
    plain = Estimate(-0.4, 0.15, 7)
    for adjusted in (Stopped.of(plain, FIVE.ended_at(0.1), 0.1), Repeated(-0.4, 0.15, 7, (1,))):
        assert adjusted.estimate == pytest.approx(plain.estimate)
        assert adjusted.p == pytest.approx(plain.p, rel=1e-4)
        assert adjusted.interval() == pytest.approx(plain.interval())
        assert adjusted.equivalence_p(0.8) == pytest.approx(plain.equivalence_p(0.8), rel=1e-4)


@pytest.mark.parametrize("t", [0.1, 2.0, 2.2, -2.3, 2.8, 3.5, 60])
def test_p_and_interval_agree_with_the_boundary(t):
    plain = Estimate(t, 1, 20)
    z = abs(normal_score(plain))
    for fraction, high, low in zip(FIVE.fractions, FIVE.success, FIVE.futility, strict=True):
        if not low <= z < high:
            stopped = Stopped.of(plain, FIVE, fraction)
            assert (stopped.p < 0.05) == (np.prod(stopped.interval()) > 0) == (z >= high)


def test_a_repeated_p_is_five_percent_on_the_bound():
    on_the_bound = Repeated(2.500618, 1, 1e9, (0.3, 0.55))
    assert on_the_bound.p == pytest.approx(0.05, abs=1e-5)
    assert on_the_bound.interval()[0] == pytest.approx(0, abs=1e-5)


def test_two_tests_at_five_percent():
    # 1 - P(|Z1| < 1.96, |Z2| < 1.96) for a bivariate normal with correlation √0.5.
    both = multivariate_normal(cov=[[1, 0.5**0.5], [0.5**0.5, 1]])
    neither = both.cdf([1.959964] * 2, lower_limit=[-1.959964] * 2)
    assert error_of_repeated_tests([0.5]) == pytest.approx(1 - neither, abs=1e-4)
    # A test on almost the same answers adds almost nothing.
    assert error_of_repeated_tests([0.5, 0.5001]) == pytest.approx(1 - neither, abs=1e-3)
