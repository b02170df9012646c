"""Finding typed words in a text, for raters without JavaScript and for accepted answers."""

import re
import unicodedata

# In code points, without the end.
Stretch = tuple[int, int]


def occurrences(words: str, text: str) -> list[Stretch]:
    """Spacing and Unicode's normal forms may differ. Whole words, if any, hide parts of words."""
    forms = dict.fromkeys(
        [words, unicodedata.normalize("NFC", words), unicodedata.normalize("NFD", words)]
    )
    pattern = "|".join(r"\s+".join(map(re.escape, form.split())) for form in forms)
    found = [match.span() for match in re.finditer(pattern, text) if match[0]]
    whole = [each for each in found if not any(_is_inside_a_word(text, at) for at in each)]
    return whole or found


def _is_inside_a_word(text: str, at: int) -> bool:
    # Not \w, which leaves out the vowel signs of Indian scripts.
    around = text[at - 1 : at + 1] if 0 < at < len(text) else " "
    return all(unicodedata.category(character)[0] in "LMN" for character in around)
