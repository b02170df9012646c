"""Every word that a participant reads. A study stores its own copy, frozen at launch."""

DEFAULT_WORDING = {
    "title": "Match descriptions to topics",
    "consent": (
        "This is a research study about how people understand short descriptions of documents.\n\n"
        "Taking part is voluntary, and you can stop at any time by closing the page. We record "
        "your answers and how long each one takes. They may be published, without anything "
        "that identifies you."
    ),
    "instructions": (
        "Each page shows a few words that describe a document, and a topic. Tell us whether you "
        "would give the document that topic, and how confident you are."
    ),
    "length": "There are up to {total} pages.",
    "agree": "I agree, start",
    "decline": "No, thank you",
    "declined": "You have not joined the study, and nothing was recorded. You can close this page.",
    "progress": "{number} of {total}",
    # The question and its scale are those of the KW-ATTN paper's Figure 3.
    "introduction": (
        "Below is a descriptor for a document. The document is intentionally not shown."
    ),
    "descriptor": "Descriptor",
    "topic": "Topic",
    "question": "Given this descriptor, would you assign topic {topic} to the document?",
    "yes": "Yes",
    "no": "No",
    "confidence": "Please rate your confidence in the above answer.",
    "least_confident": "1 = Not confident at all",
    "most_confident": "5 = Very confident",
    "next": "Next",
    "choose_one": "Choose one of these to continue.",
    "not_saved": "This answer is not saved yet. Please complete the marked question.",
    "finished": "Thank you. All your answers are saved.",
    "code": "Your completion code",
    "full": "All places in this study are taken at the moment. Thank you for your interest.",
    "closed": "This study is not taking new participants. Thank you for your interest.",
    "bad_link": "This link is incomplete. Please open the one that you were sent again.",
}


def fill(text: str, **values: object) -> str:
    """Unlike str.format, this leaves a researcher's other braces alone."""
    for name, value in values.items():
        text = text.replace(f"{{{name}}}", str(value))
    return text
