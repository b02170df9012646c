"""UMLS semantic types from MetaMap or MetaMapLite: their MMI or JSON output, or a local install."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, ValidationError
from pydantic.dataclasses import dataclass

from modeling.encoder import SentenceEncoder
from modeling.errors import ModelingError
from modeling.progress import Progress
from modeling.tagging.documents import Knowledge, Span, longest_mentions, opening
from modeling.tagging.lexicon import commonest_concepts, concept_name, text_key

_TEXTS_PER_RUN = 200
_SECONDS_PER_RUN = 3600
_TRIGGER = re.compile(r'-(?:tx|ti|ab|text)-\d+-"(.*?)"-\w*-[01]', re.I)
_POSITIONS = re.compile(r"[\[\]\d/:,;]+")
_JSON_START = re.compile(r'^\s*(?=\{\s*"|\[\s*[{\]])', re.M)


@dataclass(config=ConfigDict(coerce_numbers_to_str=True))
class _Mention:
    document: str
    text: str
    start: int  # a hint: offsets may count an id or earlier lines
    semantic_type: str
    score: float


def metamap_output(output: str, texts: Sequence[str]) -> Knowledge:
    """Document ids must be the texts' numbers, from 1. New texts are tagged by the terms found."""
    tags = _place(output, texts)
    pairs = [(t[a:b], c or "") for t, spans in zip(texts, tags, strict=True) for a, b, c in spans]
    if not pairs:
        raise ModelingError("It has no concepts. Give MetaMap's fielded MMI or JSON output.")
    mentions = {
        text_key(read := opening(text)): [list(span) for span in spans if span.end <= len(read)]
        for text, spans in zip(texts, tags, strict=True)
    }
    return Knowledge("metamap-output", commonest_concepts(pairs), mentions)


def tag_with_metamap(
    texts: Sequence[str], knowledge: Knowledge, encoder: SentenceEncoder, progress: Progress
) -> list[list[Span]]:
    tags = []
    for start in range(0, len(texts), _TEXTS_PER_RUN):
        progress(start / len(texts), f"Running MetaMap: {start:,} of {len(texts):,}")
        # One line of ASCII for each text, with every offset unchanged.
        chunk = [re.sub(r"[^ -{}~]", " ", text) for text in texts[start : start + _TEXTS_PER_RUN]]
        tags += _place(_run("".join(f"{n}|{text}\n" for n, text in enumerate(chunk, 1))), chunk)
    return tags


def _run(lines: str) -> str:
    try:
        done = subprocess.run(
            shlex.split(os.environ["STUDYPLATFORM_METAMAP"]),
            input=lines,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS_PER_RUN,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise ModelingError(f"The command in STUDYPLATFORM_METAMAP failed: {error}") from error
    if done.returncode:
        reason = (done.stderr.strip().splitlines() or ["no message"])[-1]
        raise ModelingError(f"The command in STUDYPLATFORM_METAMAP failed: {reason}")
    return done.stdout


def _place(output: str, texts: Sequence[str]) -> list[list[Span]]:
    output, names = output.lstrip("\ufeff"), _type_names()
    try:
        mentions = list(_from_json(output) if _JSON_START.search(output) else _from_mmi(output))
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        raise ModelingError(
            f"MetaMap's output is cut short or malformed ({cause}). Run MetaMap again."
        ) from error
    found: list[list[Span]] = [[] for _ in texts]
    for mention in sorted(mentions, key=lambda mention: -mention.score):
        number = re.fullmatch(r"(?:.*[/\\])?(\d{1,20})(?:\.\w+)*", mention.document.strip("'\" "))
        if not number or not 1 <= int(number[1]) <= len(texts):
            raise ModelingError(
                f"MetaMap's output has the document id {mention.document!r}. Ids must be the "
                f"documents' numbers, 1 to {len(texts):,}: give it lines such as 1|text."
            )
        row, words = int(number[1]) - 1, map(re.escape, mention.text.split())
        places = re.finditer(r"(?<!\w)" + r"\W+".join(words) + r"(?!\w)", texts[row], re.I)
        place = min(places, key=lambda each: abs(each.start() - mention.start), default=None)
        if place and place[0]:
            kind = mention.semantic_type
            found[row].append(Span(*place.span(), concept_name(names.get(kind, kind))))
    if sum(map(len, found)) < len(mentions) / 2:
        raise ModelingError(
            "Most of the words in MetaMap's output are not in the documents with those numbers. "
            "Run it on this corpus, in the same order."
        )
    return [longest_mentions(spans) for spans in found]


def _from_mmi(output: str) -> Iterator[_Mention]:
    for number, line in enumerate(output.splitlines(), start=1):
        fields = line.strip().split("|")
        if len(fields) < 2 or fields[1] not in ("MMI", "MM"):
            continue  # banners and abbreviations
        positions = next((field for field in fields[7:9] if _POSITIONS.fullmatch(field)), None)
        if positions is None:
            raise ValueError(f"line {number:,} has no positions")
        triggers, kind = _TRIGGER.findall(fields[6]), fields[5].strip("[]").split(",")[0]
        score = float(fields[2].replace(",", "."))
        for text in dict.fromkeys(triggers):
            for start, _ in re.findall(r"(\d+)[/:](\d+)", positions):
                yield _Mention(fields[0], text, int(start), kind, score)


def _from_json(output: str) -> Iterator[_Mention]:
    while start := _JSON_START.search(output):
        value, end = json.JSONDecoder().raw_decode(output, start.end())
        output = output[end:]
        yield from _from_lite(value) if isinstance(value, list) else _from_full(value)


def _from_lite(entities: list[dict[str, Any]]) -> Iterator[_Mention]:
    for entity in entities:
        for each in entity["evlist"]:
            kind, score = each["conceptinfo"]["semantictypes"][0], float(each["score"])
            yield _Mention(entity["docid"], each["matchedtext"], each["start"], kind, score)


def _from_full(output: dict[str, Any]) -> Iterator[_Mention]:
    for document in output["AllDocuments"]:
        for utterance in document["Document"]["Utterances"]:
            for phrase in utterance["Phrases"]:
                offset = int(phrase["PhraseStartPos"])
                for each in (c for m in phrase["Mappings"] for c in m["MappingCandidates"]):
                    for place in each["ConceptPIs"]:
                        start = int(place["StartPos"])
                        text = phrase["PhraseText"][start - offset :][: int(place["Length"])]
                        kind, score = each["SemTypes"][0], -float(each["CandidateScore"])
                        yield _Mention(utterance["PMID"], text, start, kind, score)


def _type_names() -> dict[str, str]:
    """MetaMap writes "dsyn". NLM's list, with lines such as dsyn|T047|Disease, spells that out."""
    if not (path := os.environ.get("STUDYPLATFORM_SEMANTIC_TYPES")):
        return {}
    try:
        lines = Path(path).expanduser().read_text(encoding="utf-8-sig").strip().splitlines()
        return {short: name for short, _, name in (line.split("|") for line in lines)}
    except (OSError, ValueError) as error:
        raise ModelingError(
            f"STUDYPLATFORM_SEMANTIC_TYPES must be a file of lines abbreviation|id|name: {error}"
        ) from error
