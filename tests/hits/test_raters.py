from statistics import mean

from hits.judgement import Judge, Scene

SCENE = Scene(document="", explanations=["dog, cat"], label="Animals")


def judges(similarity, count=300):
    return [Judge(seed=str(number), similarity=similarity) for number in range(count)]


def verdicts(fit):
    return [judge.verify(SCENE) for judge in judges(lambda *_: fit)]


def yes_rate(given):
    return mean(verdict.option == 0 for verdict in given)


def test_raters_say_yes_when_the_descriptor_fits_and_no_when_it_does_not():
    assert yes_rate(verdicts(0.5)) > 0.98
    assert yes_rate(verdicts(-0.05)) < 0.05


def test_a_close_call_splits_raters_and_lowers_their_confidence():
    close, clear = verdicts(0.15), verdicts(0.5)
    assert 0.4 < yes_rate(close) < 0.6
    assert mean(v.confidence for v in close) < mean(v.confidence for v in clear) - 1
    assert {v.confidence for v in close + clear} <= {1, 2, 3, 4, 5}


def test_some_raters_are_more_lenient_than_others():
    scenes = [Scene("", [f"word {number}"], "Topic") for number in range(200)]
    rates = [yes_rate(map(judge.verify, scenes)) for judge in judges(lambda *_: 0.15, 30)]
    assert max(rates) - min(rates) > 0.4


def test_well_explained_advice_sways_raters_more():
    def followed(explanation):
        scene = Scene("unclear", [explanation], "Music")
        crowd = judges(lambda text, label: 0.4 if (text, label) == ("piano", "Music") else 0)
        return mean(judge.choose_label(scene, ["Animals", "Music"]).option for judge in crowd)

    assert followed("piano") > followed("table") + 0.15
