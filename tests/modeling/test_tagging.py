import gzip

import numpy as np
import pytest

from modeling.encoder import SentenceEncoder
from modeling.errors import ModelingError
from modeling.tagging.documents import tag
from modeling.tagging.lexicon import term_table
from modeling.word2vec import read_word2vec
from modeling.wordnet import load_wordnet


def concepts(text, **options):
    [document] = tag([text], **options)
    return {w: c for w, c in zip(document.words, document.concepts, strict=True) if c}


def test_the_context_chooses_the_sense():
    assert concepts("The crane flew over the marsh with the herons")["crane"] == "bird"
    assert concepts("The crane lifted steel beams at the building site").get("crane") != "bird"


def test_a_phrase_is_one_token_and_a_verb_has_no_concept():
    found = concepts("They will book a table and eat ice cream")
    assert found["ice cream"] == "dessert"
    assert "book" not in found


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
