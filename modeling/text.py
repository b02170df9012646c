"""Words, stopwords, and when two texts count as the same."""

import re
import unicodedata

_LETTERS = r"(?:[^\W_][\u0300-\u036f]*)+"
# Hyphens, apostrophes and the marks in 1.5 and 3/4 stay inside a word. A final 's is left out.
_PLAIN = rf"{_LETTERS}(?:(?:-|['’](?![sS]\b)|(?<=\d)[.,/](?=\d)){_LETTERS})*(?:\+\+|#)?"
_POSSESSIVE = r"(?:['’][sS]\b)?"
INITIALS = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_](?![\w-]|['’](?![sS]\b))")  # "i.e", "U.S.A"
_WORD = re.compile(rf"({INITIALS.pattern}|{_PLAIN}){_POSSESSIVE}")
_WORD_OR_INITIAL = re.compile(rf"({_PLAIN}){_POSSESSIVE}")

# Function words only. Table 7 shows "best" and "looking", so such words are not stopwords.
_STOPWORDS = """
a about above across after again against all almost along already also although always am among an
and another any anybody anyone anything are aren't around as at be because been before behind being
below beside besides between beyond both but by can can't cannot cant could couldn't despite did
didn't do does doesn't doesnt doing don't done dont down during each e.g eg either else especially
etc even ever every everyone everything few for from had hadn't has hasn't have haven't having he
he'd he'll her here hers herself him himself his how however i i'd i'll i'm i've i.e ie if im in
into is isn't it it'll its itself just less many may me might mine more most mostly much must my
myself neither never no nor not nothing now of off often on once one ones only onto or other others
ought our ours ourselves out over own per quite rather really s same several shall she she'd she'll
should shouldn't since so some somebody someone something sometimes still such than that the their
theirs them themselves then there therefore these they they'd they'll they're they've this those
though through throughout thus to too toward towards under unless until up upon us usually versus
very via vs was wasn't we we'd we'll we're we've were weren't what whatever when whenever where
whereas whether which while who whom whose why will with within without won't would wouldn't yet you
you'd you'll you're you've your yours yourself yourselves
"""
STOPWORDS = frozenset(_STOPWORDS.split())


def word_spans(text: str, *, split_initials: bool = False) -> list[tuple[int, int]]:
    """The start and end of every word. Punctuation is not a word."""
    pattern = _WORD_OR_INITIAL if split_initials else _WORD
    return [match.span(1) for match in pattern.finditer(text)]


def normalize(text: str) -> str:
    """The form in which a word or phrase is looked up and shown."""
    return " ".join(text.lower().replace("’", "'").split())


def is_content_word(word: str) -> bool:
    """Whether an explanation may show this normalized word: no stopword, and no punctuation."""
    return word not in STOPWORDS and any(character.isalnum() for character in word)


def duplicate_key(text: str) -> str:
    """Equal for texts that differ only in case, white space or Unicode form."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
