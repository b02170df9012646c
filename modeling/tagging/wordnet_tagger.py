"""The offline tagger: a term's concept is a WordNet hypernym of its likely senses in context."""

from collections.abc import Iterator, Sequence

from modeling.encoder import SentenceEncoder
from modeling.progress import Progress, portion
from modeling.tagging.documents import Knowledge, Span
from modeling.tagging.hypernyms import Concept, ConceptChooser
from modeling.tagging.senses import SenseChooser
from modeling.tagging.terms import Term, Words, find_terms
from modeling.wordnet import load_wordnet

_TEXTS_PER_REPORT = 500


def tag_with_wordnet(
    texts: Sequence[str], knowledge: Knowledge, encoder: SentenceEncoder, progress: Progress
) -> list[list[Span]]:
    return [
        [
            Span(words.spans[term.first][0], words.spans[term.last][1], concept.name)
            for term, concept in found.items()
        ]
        for words, found in find_concepts(texts, encoder, progress)
    ]


def find_concepts(
    texts: Sequence[str], encoder: SentenceEncoder, progress: Progress
) -> Iterator[tuple[Words, dict[Term, Concept]]]:
    """Each text's words, and those of its terms that get a concept."""
    progress(0, "Reading WordNet")
    wordnet = load_wordnet()
    parsed = []
    for number, text in enumerate(texts):
        if number % _TEXTS_PER_REPORT == 0:
            progress(0.1 * number / len(texts), f"Finding words: {number:,} of {len(texts):,}")
        words = Words(text)
        parsed.append((words, list(find_terms(words, wordnet))))

    every_term = [term for _, terms in parsed for term in terms]
    concepts = ConceptChooser(wordnet, encoder, every_term, portion(progress, 0.1, 0.25))
    parsed = [(words, list(filter(concepts.has_options, terms))) for words, terms in parsed]
    senses = SenseChooser(wordnet, encoder, parsed, portion(progress, 0.25, 0.9))
    for number, (words, terms) in enumerate(parsed):
        if number % _TEXTS_PER_REPORT == 0:
            done = 0.9 + 0.1 * number / len(texts)
            progress(done, f"Choosing senses: {number:,} of {len(texts):,}")
        chosen = map(concepts.choose, terms, senses.probabilities(words, terms))
        yield words, {term: found for term, found in zip(terms, chosen, strict=True) if found}
