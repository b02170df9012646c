from dataclasses import replace

import pytest

from modeling.errors import ModelingError
from modeling.ksat.readings import Reading, explain
from modeling.ksat.scheme import load_scheme, parse_scheme
from modeling.ksat.sentences import clauses_of, sentences_of
from tests.ksat.reviews import SCHEME


@pytest.mark.parametrize(
    ("present", "outcome"),
    [
        ([0, 1, 1], "Indication or None"),
        ([1, 0, 0], "Ideation 1"),
        ([1, 1, 0], "Ideation 2"),
        ([1, 1, 1], "Behavior or Attempt"),
    ],
)
def test_the_papers_tree(present, outcome):
    scheme = load_scheme("cssrs")
    assert scheme.outcomes[scheme.leaves[scheme.leaf_of(present)].outcome].name == outcome


def test_only_the_papers_scheme_is_sensitive():
    assert load_scheme("cssrs").sensitive
    assert not load_scheme("restaurants").sensitive


def test_a_file_from_windows_reads_the_same():
    saved = SCHEME.replace("\n", "\r\n").encode("utf-8-sig")
    assert parse_scheme(saved).leaves == parse_scheme(SCHEME).leaves


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"Cafés"', "Cafés", "not valid TOML.*line 2"),
        ('name = "Cafés"', "", "lacks `name`"),
        ("[tree]", 'sensitive = "no"\n[tree]', "true or false"),
        ("[tree]", "sensitiv = true\n[tree]", "Perhaps you mean 'sensitive'"),
        ("[tree]", "format_version = 2\n[tree]", "format_version is 2"),
        ("[tree]", 'format_version = "1"\n[tree]', "whole number, without quotes"),
        ('"delicious tasty fresh soup"', '" "', "concept 1's description"),
        ('name = "Friendly"', 'name = "tasty"', "two concepts"),
        ('["okay"]', '["great"]', "two outcomes"),
        ('["okay"]', '"okay"', "must be a list"),
        ('ask = "Tasty"', 'ask = "Tasy"', "tree.ask names 'Tasy'.*mean 'Tasty'"),
        ('ask = "Friendly"', 'ask = "Tasty"', "already settled"),
        ('no = "Poor"', "", "tree lacks `no`"),
        ('no = "Fair"', 'no = "Poor"', "ends in the outcome 'Fair'"),
        ('yes = "Great"', 'yes = "Superb"', "tree.yes.yes names 'Superb'"),
        ("concepts = [", 'concepts = [{ name = "Cheap", description = "x" },', "never asks"),
    ],
)
def test_a_fault_is_named(old, new, cause):
    with pytest.raises(ModelingError, match=f"^mine.toml: .*{cause}"):
        parse_scheme(SCHEME.replace(old, new), "mine.toml")


def test_labels_find_their_outcomes():
    assert parse_scheme(SCHEME).outcomes_of(["great", "Okay", "Fair", "Poor"]) == [2, 1, 1, 0]


def test_an_accent_matches_whether_or_not_it_is_composed():
    scheme = parse_scheme(SCHEME.replace("okay", "me\u0301diocre"))
    assert scheme.outcomes_of(["M\u00e9diocre"]) == [1]


@pytest.mark.parametrize("sensitive", [False, True])
def test_an_unknown_label_is_quoted_unless_the_scheme_is_sensitive(sensitive):
    scheme = parse_scheme("sensitive = true\n" * sensitive + SCHEME)
    with pytest.raises(ModelingError, match="document 2") as refusal:
        scheme.outcomes_of(["Poor", "My diary"])
    assert ("My diary" in str(refusal.value)) != sensitive


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ('Dr. Li paid $3.50. "Wow!" Yes', ["Dr. Li paid $3.50.", '"Wow!"', "Yes"]),
        ("One\r\n\r\n...\ntwo", ["One", "two"]),
        ("很好。不错", ["很好。", "不错"]),
        ("?!", ["?!"]),
    ],
)
def test_sentences(text, sentences):
    assert sentences_of(text) == sentences


def test_clauses():
    parted = clauses_of("Well, the soup was hot but not good, and the bread stale - sadly.")
    assert parted == ["Well, the soup was hot", "but not good,", "and the bread stale sadly."]


def test_a_concepts_side_is_where_the_tree_leads_from_it():
    scheme = load_scheme("restaurants")
    assert [scheme.side(concept) for concept in range(4)] == [-1, 1, -1, 1]


STORED = Reading(
    sentences=["Fine soup.", "It rained.", "Superb pie."],
    links=[[True, False], [False, False], [True, False]],
    cosines=[[0.5, 0.1], [0.0, 0.2], [0.7, 0.1]],
    evidence=[2, 0],
    layers=[],
    biases=[],
    probabilities=[0.1, 0.8, 0.1],
    knowledge_share=0.614,
)
MEASURED = replace(
    STORED,
    sentence_contributions=[0.121, -0.04, 0.004],
    concept_contributions=[0.3, 0.1],
    decisive=[True, False],
)


def test_an_explanation_gives_contributions_and_steps_but_no_outcome():
    assert explain(MEASURED, parse_scheme(SCHEME)).splitlines()[1:] == [
        "“Fine soup.” (+12)",
        "“It rained.” (−4)",
        "“Superb pie.” (0)",
        "Concepts found: Tasty (+30)",
        "Steps: Tasty? Yes → Friendly? No",
    ]


@pytest.mark.parametrize("change", [{"probabilities": [0.1, 0.1, 0.8]}, {"decisive": [False] * 2}])
def test_the_steps_are_shown_only_where_they_are_the_reason(change):
    assert "Steps" not in explain(replace(MEASURED, **change), parse_scheme(SCHEME))


def test_a_reading_without_measurements_claims_none():
    assert explain(STORED, parse_scheme(SCHEME)) == "“Superb pie.”\nConcepts found: Tasty"
