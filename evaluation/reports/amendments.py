"""What a report says about a study's extensions, and about the error rate after them."""

import math

from analysis.boundaries import error_of_repeated_tests, level_for_repeated_tests
from evaluation.models import Amendment, Study
from evaluation.studies.extension import added_in_words

_READING = {
    False: "before anyone had read the results",
    True: "after the results had been read",
    None: "when the results may have been read",
}


def extension_sentence(amendment: Amendment) -> str:
    added = added_in_words(raters=amendment.raters, items=amendment.items)
    return (
        f"The study was extended by {added} on {amendment.created_at:%Y-%m-%d}, with "
        f"{amendment.answers:,} answers counted, {_READING[amendment.after_reading]}."
    )


def extension_deviations(study: Study) -> list[str]:
    found = [
        f"{extension_sentence(each)} The reason was: “{each.reason}” (SHA-256 {each.sha256})."
        for each in study.amendments.all()
    ]
    unread = "No extension depended on the results, so the error rate is still 5%."
    return found and [*found, error_after_extensions(study) or unread]


def error_after_extensions(study: Study) -> str:
    """Empty if the results had not been read. Otherwise each extension stands for one more test."""
    read_with = {each.answers for each in study.amendments.all() if each.after_reading is not False}
    fractions = [answers / study.open_answers for answers in sorted(read_with) if answers]
    if not fractions:
        return ""
    level = math.floor(1000 * level_for_repeated_tests(fractions)) / 1000
    return (
        "Extending a study whose results were read amounts to testing it more than once. At these "
        f"sizes, that raises the chance of a false positive from 5% to about "
        f"{error_of_repeated_tests(fractions):.1%}, and more if the results set the extension's "
        f"size. Asking for p < {level:.3f} at each test would keep it at 5%. The p values and "
        "intervals in this report make no allowance for it."
    )
