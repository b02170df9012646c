"""Against stand-ins and invented data, in the formats that the services document."""

import json
import logging
import re
import shlex
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

import pytest

from modeling.errors import ModelingError
from modeling.tagging import babelnet
from modeling.tagging.documents import Knowledge, tag
from modeling.tagging.lexicon import term_table
from modeling.tagging.metamap import metamap_output

LINKS = {"cancer": "bn:1n", "ovarian cancer": "bn:2n", "mom": "bn:3n"}
PARENTS = {"bn:1n": "bn:7n", "bn:2n": "bn:8n", "bn:3n": "bn:9n"}
NAMES = {"bn:7n": "tumor", "bn:8n": "Disease", "bn:9n": "mother", "bn:6n": "automatic"}


def tags(texts, knowledge):
    return [
        [(document.text[a:b], concept) for a, b, concept in document.spans if concept]
        for document in tag(texts, knowledge=knowledge)
    ]


class Babel(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(dict(parse_qsl(urlsplit(self.path).query)))

    def do_POST(self):
        self.answer(dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())))

    def answer(self, fields):
        self.server.quota -= 1
        if self.server.quota < 0 or fields["key"] != "secret-key":
            reply = {
                "message": "Your key is not valid or the daily requests limit has been reached."
            }
        elif "disambiguate" in self.path:

            def units(end):
                return len(fields["text"][:end].encode("utf-16-le")) // 2

            reply = [
                {
                    "charFragment": {"start": units(m.start()), "end": units(m.end()) - 1},
                    "babelSynsetID": synset,
                }
                for term, synset in LINKS.items()
                for m in re.finditer(term, fields["text"])
            ]
        elif "getOutgoingEdges" in self.path:
            edges = [
                ("~", "HYPONYM", "bn:6n"),
                ("@w", "HYPERNYM", "bn:6n"),
                ("@", "HYPERNYM", PARENTS[fields["id"]]),
            ]
            reply = [
                {"pointer": {"fSymbol": s, "relationGroup": g}, "target": t} for s, g, t in edges
            ]
        else:
            reply = {
                "senses": [{"properties": {"simpleLemma": NAMES[fields["id"]], "language": "EN"}}]
            }
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def babel(monkeypatch, empty_cache):
    with HTTPServer(("127.0.0.1", 0), Babel) as server:
        server.quota, server.status = 100, 200
        for name in ("BABELFY", "BABELNET"):
            monkeypatch.setenv(
                f"STUDYPLATFORM_{name}_URL", f"http://127.0.0.1:{server.server_port}"
            )
        monkeypatch.setenv("STUDYPLATFORM_BABELNET_KEY", "secret-key")
        monkeypatch.setattr(babelnet, "_PAUSES", (0,))
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_babelnet_resumes_after_the_quota_without_asking_twice(babel, caplog):
    caplog.set_level(logging.DEBUG)
    texts = ["🚀🚀 my mom", "stage 3 ovarian cancer", "word " * 700 + "mom"]
    babel.quota = 4
    with pytest.raises(ModelingError, match=r"quota is spent\. 1 of 3"):
        tags(texts, Knowledge("babelnet"))
    babel.quota = 4  # an edge, a name, and the long text's two parts
    expected = [[("mom", "mother")], [("ovarian cancer", "disease")], [("mom", "mother")]]
    assert tags(texts, Knowledge("babelnet")) == expected
    assert babelnet.synset_ids(["mother"]) == {"mother": "bn:9n"}
    assert "secret-key" not in caplog.text


def test_a_failing_service_is_named_without_the_key_and_not_cached(babel):
    babel.status = 503
    with pytest.raises(ModelingError, match="HTTP 503") as refusal:
        tags(["mom"], Knowledge("babelnet"))
    assert "secret-key" not in str(refusal.value)
    babel.status = 200
    assert tags(["mom"], Knowledge("babelnet")) == [[("mom", "mother")]]


def test_a_source_that_is_not_set_up_says_how(monkeypatch):
    monkeypatch.delenv("STUDYPLATFORM_UMLS", raising=False)
    with pytest.raises(ModelingError, match="needs STUDYPLATFORM_UMLS"):
        tags(["text"], Knowledge("umls"))


def test_a_phrase_crosses_only_the_punctuation_that_its_term_has():
    terms = ["St. John's wort", "node.js", "R&D", "diabetes, type 2", "head cold"]
    knowledge = term_table((term, "found") for term in terms)
    texts = [*terms, "St John's wort", "diabetes type 2", "head, cold", "diabetes. Type 2"]
    assert tags(texts, knowledge) == [[(text, "found")] for text in texts[:-2]] + [[], []]


def test_umls_types_come_from_english_unsuppressed_names(tmp_path, monkeypatch):
    names = [
        ("C1", "ENG", "S", "Cold", "N"),
        ("C2", "ENG", "P", "cold", "N"),
        ("C2", "ENG", "S", '"Head cold', "N"),
        ("C1", "FRE", "P", "pain", "N"),
        ("C1", "ENG", "P", "chill", "O"),
    ]
    rows = "".join(
        f"{c}|{lat}|{ts}|{'|' * 11}{name}|0|{off}||\r\n" for c, lat, ts, name, off in names
    )
    (tmp_path / "MRCONSO.RRF").write_text(rows)
    (tmp_path / "MRSTY.RRF").write_text(
        "C1|T1|A|Phenomenon|AT||\nC2|T2|B|Disease or Syndrome|AT||\n"
    )
    monkeypatch.setenv("STUDYPLATFORM_UMLS", str(tmp_path))
    assert tags(["A head cold: pain, chill, cold"], Knowledge("umls")) == [
        [("head cold", "disease_or_syndrome"), ("cold", "disease_or_syndrome")]
    ]
    (tmp_path / "MRCONSO.RRF").write_text(rows + "C3|ENG|P")
    with pytest.raises(ModelingError, match="Row 6 of"):
        tags(["cold"], Knowledge("umls"))
    (tmp_path / "MRCONSO.RRF").write_text("")
    with pytest.raises(ModelingError, match="is empty"):
        tags(["cold"], Knowledge("umls"))


TEXTS = ["Nothing here", "A bad headache, then a headache"]
CANDIDATE = {"CandidateScore": "-1000", "SemTypes": ["sosy"]}
PHRASES = [
    {
        "PhraseText": phrase,
        "PhraseStartPos": str(offset),
        "Mappings": 2
        * [
            {
                "MappingCandidates": [
                    CANDIDATE | {"ConceptPIs": [{"StartPos": start, "Length": "8"}]}
                ]
            }
        ],
    }
    for phrase, offset, start in [("A bad headache,", 0, "6"), ("a headache", 21, "23")]
]
EVIDENCE = {"matchedtext": "headache", "score": 0, "conceptinfo": {"semantictypes": ["sosy"]}}
TRIGGER = '"Head, ache"-tx-1-"headache"-noun-0'
OUTPUTS = {
    "mmi": f"MetaMap (2020)\n2|AA|x|y\n2|MMI|5.18|Headache|C1|[sosy]|[{TRIGGER}]|TX|6/8;23/8|\n",
    "shifted": f"\ufeff00000002|MMI|5.18|Headache|C1|[sosy,fndg]|[{TRIGGER}]|TX|[8/8],[25/8]|\r\n",
    "lite mmi": f"2.txt|MMI|0,46|Headache|C1|[sosy]|{TRIGGER.replace('tx', 'text')}|6:8,23:8|C10.5",
    "json": "banner\n"
    + json.dumps(
        {"AllDocuments": [{"Document": {"Utterances": [{"PMID": "2", "Phrases": PHRASES}]}}]}
    ),
    "lite json": "[]\n"
    + json.dumps([{"docid": "2", "evlist": [EVIDENCE | {"start": start}]} for start in (6, 23)]),
}


@pytest.mark.parametrize("form", OUTPUTS)
def test_every_form_of_metamap_output_reads_alike(form):
    knowledge = metamap_output(OUTPUTS[form], TEXTS)
    found = ("headache", "sosy")
    assert tags([*TEXTS, "A new headache"], knowledge) == [[], [found, found], [found]]


@pytest.mark.parametrize(
    ("output", "texts", "cause"),
    [
        (OUTPUTS["mmi"], TEXTS[:1], "document id '2'"),
        (OUTPUTS["mmi"], TEXTS[::-1], "in the same order"),
        (OUTPUTS["json"][:-9], TEXTS, "cut short"),
        ("term,concept", TEXTS, "no concepts"),
    ],
)
def test_output_that_does_not_fit_is_refused(output, texts, cause):
    with pytest.raises(ModelingError, match=cause):
        metamap_output(output, texts)


def test_a_local_install_gets_numbered_ascii_lines(tmp_path, monkeypatch):
    program = (
        "for line in open(0, encoding='ascii'):\n"
        "    number, text = line.split('|')\n"
        f"""    print(f'{{number}}|MMI|5|H|C1|[sosy]|[{TRIGGER}]|TX|{{text.index("head")}}/8|')"""
    )
    (tmp_path / "types.txt").write_text("sosy|T184|Sign or Symptom\n")
    monkeypatch.setenv("STUDYPLATFORM_SEMANTIC_TYPES", str(tmp_path / "types.txt"))
    monkeypatch.setenv("STUDYPLATFORM_METAMAP", shlex.join([sys.executable, "-c", program]))
    found = tags(["é|\nheadache", "my headache"], Knowledge("metamap"))
    assert found == [[("headache", "sign_or_symptom")]] * 2
    with pytest.raises(ModelingError, match="substring not found"):
        tags(["nothing"], Knowledge("metamap"))
