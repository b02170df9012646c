import gzip

import numpy as np
import pytest

from modeling.encoder import SentenceEncoder
from modeling.errors import ModelingError
from modeling.progress import silent
from modeling.tagging.documents import tag
from modeling.tagging.hypernyms import ConceptChooser
from modeling.tagging.lexicon import term_table
from modeling.tagging.terms import Term
from modeling.text import is_content_word
from modeling.word2vec import read_word2vec
from modeling.wordnet import load_wordnet


def concepts(text, **options):
    [document] = tag([text], **options)
    return {w: c for w, c in zip(document.words, document.concepts, strict=True) if c}


def test_the_context_chooses_the_sense():
    assert concepts("The crane flew over the marsh with the herons")["crane"] == "bird"
    assert concepts("The crane lifted steel beams at the building site").get("crane") != "bird"


def test_a_phrase_is_one_token_and_a_verb_is_not_read_as_a_noun():
    found = concepts("They will book a table and eat ice cream")
    assert found["ice cream"] == "dessert"
    assert found.get("book") not in ("publication", "product")
    assert concepts("Why do cats and dogs purr")["cats"] in ("animal", "mammal")


def test_verbs_get_their_act_adjectives_their_scale_and_places_their_kind():
    found = concepts("Can I roast a huge brown turkey in the U.S. or in London? My Toyota is rude")
    expected = {"roast": "cooking", "huge": "size", "brown": "color", "u.s": "country"}
    assert expected.items() <= found.items()
    assert "city" in found["london"]
    assert not {"toyota", "rude"} & set(found)


def test_a_concept_can_be_sure_where_the_sense_is_not():
    wordnet = load_wordnet()
    teacher, pupil = wordnet.senses("teacher")[0], wordnet.senses("student")[0]
    term = Term(0, 0, "scholar", (teacher, pupil, wordnet.senses("hammer")[1]))
    chooser = ConceptChooser(wordnet, SentenceEncoder(), [term], silent)
    assert chooser.choose(term, np.array([0.95, 0.05, 0])).name == "educator"
    assert chooser.choose(term, np.array([0.45, 0.45, 0.1])).name == "person"
    assert chooser.choose(term, np.array([0.25, 0.25, 0.5])) is None


def test_wordnets_oddities_are_not_shown():
    text = "A question on the copyright of my web site, i.e. the text, e.g. this. Why?"
    found, [document] = concepts(text), tag([text])
    assert found["copyright"] == "legal_right"
    assert found.get("question") != "questioning"
    assert not {"computer", "machine", "device"} & set(found.values())
    assert not {"e", "g", "i.e", "e.g"} & set(filter(is_content_word, document.words))
    assert document.sentence_numbers[-2:] == [0, 1]


def test_concepts_are_in_everyday_words():
    found = concepts("An apple is a fruit. My bread and butter is a workout for the money.")
    assert found["apple"] in ("fruit", "produce")
    assert not {"plant_organ", "resource", "elbow_grease", "standard"} & set(found.values())


def test_tags_do_not_depend_on_the_other_texts():
    text = "The nurse gave the child a glass of milk"
    assert tag([text, "", "bank of the river"])[0] == tag([text])[0]


def test_wordnet_is_read_as_its_documentation_has_it():
    dog = load_wordnet().senses("dog")[0]
    assert (dog.offset, dog.hypernyms) == ("02084071", ("02083346", "01317541"))
    assert dog.sense_keys("dog") == ["dog%1:05:00::"]
    assert load_wordnet().senses("huge", "adj")[0].sense_keys("huge") == ["huge%5:00:01:large:00"]


def test_a_table_matches_the_longest_term_in_any_case():
    table = [("cancer", "Disease"), ("Ovarian cancer", "Neoplastic Process"), ("the", "Article")]
    table += [("x-ray", "Test"), ("null", "Nothing"), ("lump", "A"), ("lump", "B"), ("lump", "B")]
    text = "The OVARIAN  cancer, ovarian. Cancer X ray: null lumps"
    assert concepts(text, knowledge=term_table(table)) == {
        "ovarian cancer": "neoplastic_process",
        "cancer": "disease",
        "x ray": "test",
        "null": "nothing",
        "lumps": "b",
    }


def test_sentences_end_at_stops_but_not_after_titles(knowledge):
    [document] = tag(['Dr. J. Lee paid 3.50/2 "today." Why?! Ask\nme'], knowledge=knowledge)
    assert document.sentence_numbers == [0, 0, 0, 0, 0, 0, 1, 2, 3]


def test_embeddings_are_cached_and_a_broken_cache_is_named(empty_cache):
    first = SentenceEncoder().encode(["dog", "a longer text", "dog"])
    second = SentenceEncoder()
    second._compute = None  # so only the cache can answer
    assert np.array_equal(second.encode(["a longer text", "dog"]), first[1:])
    [path] = empty_cache.iterdir()
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(ModelingError, match="Delete that file"):
        second.encode(["dog"])


VECTORS = {"Dog": [9, 9], "dog": [1, 2], "ice_cream": [3, 4], "mother_bn:00034027n": [5, 6]}
TEXT = ("4 2\n" + "".join(f"{word} {a} {b} \n" for word, (a, b) in VECTORS.items())).encode()


def binary(ending):
    rows = (w.encode() + b" " + np.array(v, "<f4").tobytes() + ending for w, v in VECTORS.items())
    return b"4 2\n" + b"".join(rows)


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + TEXT,
        binary(b"\n"),
        binary(b""),
        gzip.compress(binary(b""), mtime=0),
    ],
    ids=["text", "crlf", "bom", "binary", "packed", "gzip"],
)
def test_word2vec_files_read_alike(tmp_path, content):
    (path := tmp_path / "vectors").write_bytes(content)
    found = read_word2vec(path, ["dog", "ice cream", "mom", "cat"], aliases={"mom": "bn:00034027n"})
    assert {k: v.tolist() for k, v in found.items()} == {
        "dog": [1, 2],
        "ice cream": [3, 4],
        "mom": [5, 6],
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"dog 1 2\n", "first line"),
        (binary(b"")[:-3], "vector 4 of 4"),
        (b"1 2\ndog nan 1\n", "not finite"),
        (b"1 2\nhund 1 1\n", "none of the 1"),
    ],
)
def test_bad_vectors_are_refused(tmp_path, content, cause):
    (path := tmp_path / "vectors").write_bytes(content)
    with pytest.raises(ModelingError, match=cause):
        read_word2vec(path, ["dog"])
