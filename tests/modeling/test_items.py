import pandas as pd
import pytest

from modeling.explanations import all_differ, explain
from modeling.readings import Reading, Token
from modeling.sampling import ShortSample, draw_sample, fitting_size

JAVA = "object-oriented_programming_language"


def reading(words, concepts):
    tokens = [
        Token(word, 0, len(word), concepts.get(word), 1 / rank, 0.8 * (word in concepts))
        for rank, word in enumerate(words.split(), start=1)
    ]
    return Reading("topic", 0.9, tokens)


def test_table_7():
    concepts = {"java": JAVA, "ide": "application", "php": "free_software"}
    read = reading("the java ide Java php swing best looking more code", concepts)
    three = f"java as a(n) {JAVA}, ide as a(n) application, php as a(n) free_software"
    assert ", ".join(explain("kw-same-length", read)) == three
    assert ", ".join(explain("kw-same-number", read)) == f"{three}, swing, best, looking"
    assert (
        ", ".join(explain("kw-replacement", read))
        == f"{JAVA}, application, free_software, swing, best, looking"
    )
    words = "java yields best language results built"
    assert explain("no-concept", reading(words, {})) == words.split()


def test_replacement_shows_a_concept_once():
    read = reading("cat dog eat hot dry food", {"cat": "pet", "dog": "pet"})
    assert explain("kw-replacement", read) == ["pet", "eat", "hot", "dry", "food", "dog"]


def candidates(probabilities):
    rows = [(f"{t} {p} {n}", t, True, p) for t in "abc" for p in probabilities for n in range(20)]
    return pd.DataFrame(rows, columns=["text", "label", "usable", "probability"])


@pytest.mark.parametrize("size", range(6, 100, 7))
def test_topics_and_bands_differ_by_at_most_one(size):
    items = draw_sample(candidates([0.5, 0.85, 0.95]), size=size, seed=size).items
    assert items["text"].nunique() == size
    assert items["probability"].min() == 0.85
    for columns in (["label"], ["band"], ["label", "band"]):
        counts = items.value_counts(columns)
        assert counts.max() - counts.min() <= 1


def test_an_empty_band_is_refused_or_filled_openly():
    with pytest.raises(ShortSample, match="5 short of 5"):
        draw_sample(candidates([0.5, 0.95]), size=30)
    sample = draw_sample(candidates([0.5, 0.95]), size=30, fallback="nearest")
    assert sample.items["band"].tolist() == ["over .90"] * 30
    assert "'nearest' took 15" in sample.notes[-1]


def test_a_share_of_the_items_can_be_mistakes():
    frame = candidates([0.5, 0.85, 0.95])
    frame = frame.assign(mistaken=frame["probability"] == 0.5, usable=frame["probability"] > 0.5)
    items = draw_sample(frame, size=36, mistakes=1 / 3).items
    assert items.value_counts(["label", "mistaken", "band"]).tolist() == [4] * 9
    assert draw_sample(frame, size=5, mistakes=1).items["mistaken"].tolist() == [True] * 5
    with pytest.raises(ShortSample, match="only 60 usable"):
        draw_sample(frame, size=100, mistakes=0.7)


def test_plain_wording_has_the_right_article_or_none():
    read = reading("cat watt song", {"cat": "animal", "watt": "unit", "song": "pop_music"})
    expected = ["cat as an animal", "watt as a unit", "song as pop music"]
    assert explain("kw-same-length", read, "plain") == expected


def test_order_and_underscores_make_no_difference():
    assert all_differ([["a", "b"], ["a", "c"], ["a"]])
    assert not all_differ([["a", "ice_cream"], ["c"], ["ice cream", "a"]])


def test_documents_that_differ_come_first_and_others_fill_up():
    frame = candidates([0.85, 0.95])

    def every_fourth(rows):
        return [row % 4 == 0 for row in rows]

    enough = draw_sample(frame, size=30, differ=every_fourth)
    assert sorted(enough.items.index) == list(range(0, 120, 4))
    assert len(enough.notes) == 1
    too_few = draw_sample(frame, size=120, differ=every_fourth)
    assert len(too_few.items) == 120
    assert "0 others were passed over" in too_few.notes[0]
    assert "90 of the 120 items look the same" in too_few.notes[1]
    assert draw_sample(frame, size=30).notes == []
    lent = draw_sample(frame, size=30, differ=lambda rows: frame["probability"][rows] > 0.9)
    assert lent.items.value_counts(["label", "band"]).tolist() == [10, 10, 10]
    assert "15 of the items come from their topic's other" in lent.notes[1]


def test_the_nearest_that_differs_is_preferred_and_mistakes_differ_too():
    frame = candidates([0.3, 0.78, 0.85, 0.95])
    frame = frame.assign(mistaken=frame["probability"] == 0.3, usable=frame["probability"] > 0.3)

    def differ(rows):
        return [row % 2 == 0 and frame["probability"][row] != 0.85 for row in rows]

    sample = draw_sample(frame, size=36, mistakes=1 / 3, fallback="nearest", differ=differ)
    assert all(differ(sample.items.index))
    assert sample.items.value_counts("probability").to_dict() == {0.3: 12, 0.78: 12, 0.95: 12}
    assert "'nearest' took 12" in sample.notes[1]


def test_the_fitting_size_is_set_by_the_smallest_cell():
    frame = candidates([0.5, 0.85, 0.95]).drop(index=range(20, 33))
    assert (fitting_size(frame), fitting_size(frame, fallback="nearest")) == (6 * 7, 180 - 13)
    assert len(draw_sample(frame, size=42).items) == 42
    with pytest.raises(ShortSample, match="42 fit"):
        draw_sample(frame, size=48)
