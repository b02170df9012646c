"""Every word that a participant reads, but for the few that each task supplies."""

import re

# Launch writes all of these into the frozen design, so changing one changes every design's hash.
DEFAULT_WORDING = {
    "title": "Judge short explanations",
    "consent": (
        "This is a research study about how people understand short explanations.\n\n"
        "Taking part is voluntary, and you can stop at any time by closing the page. We record "
        "your answers, how long each one takes, whether the page was in view and whether text "
        "was pasted. Your answers may be published, without anything that identifies you."
    ),
    "debrief": "",
    "length": "There are up to {total} short cases to judge.",
    "agree": "I agree, start",
    "decline": "No, thank you",
    "declined": "You have not joined the study, and nothing was recorded.",
    "been_here": "This browser has started the study before. Agreeing goes on from there.",
    "someone_else": "I am someone else",
    "instructions_title": "What to do",
    "progress": "{number} of {total}",
    "practice": "Practice {number} of {total}",
    "document": "Document",
    "document_hidden": "The document is intentionally not shown.",
    "no_explanation": "None is given.",
    "legend": "Solid underlines speak for the model's choice, and dashed ones against it. "
    "Thicker means stronger.",
    "yes": "Yes",
    "no": "No",
    "first": "Explanation A",
    "second": "Explanation B",
    "confidence": "Please rate your confidence in the above answer.",
    "least_confident": "1 = Not confident at all",
    "most_confident": "5 = Very confident",
    "shortcuts": "Number keys answer each question in turn, and Enter goes on.",
    "next": "Next",
    "right": "That is right: the answer is “{answer}”.",
    "wrong": "Not quite: the answer is “{answer}”.",
    "no_right_answer": "Thank you. There is no right answer here; we want your own view.",
    "check": "This text is plainly about {label}, and about nothing else.",
    "comprehension": "Before you start",
    "try_again": "Not all of your answers were right. Read the instructions again: you have one "
    "more try.",
    "screened_out": "Thank you for your time. You cannot go on with this study.",
    "questionnaire": "A few last questions",
    "optional": "(optional)",
    "choose_one": "Choose one of these to continue.",
    "write_something": "Write an answer of at most 2,000 characters.",
    "not_saved": "This answer is not saved yet. Please complete the marked question.",
    "offline": "Your answer is not saved yet, because we cannot reach the server. Keep this page "
    "open: we are trying again.",
    "finished": "Thank you. All your answers are saved.",
    "warning": "Content warning",
    "support": "If you need support",
    "may_leave": "You can leave on any page, and still get any pay in full.",
    "withdraw": "Leave the study",
    "withdrawn": "You have left the study. Thank you for your time.",
    "code": "Your completion code",
    "leave": "Finish and go back",
    "full": "All places in this study are taken at the moment. Thank you for your interest.",
    "paused": "This study is paused. Please try again later.",
    "closed": "This study is not taking new participants. Thank you for your interest.",
    "not_eligible": "You took part in a related study, so you cannot join this one. Thank you.",
    "bad_link": "This link is incomplete. Please open the one that you were sent again.",
    "unverified": "We could not confirm your place just now. Please reload this page in a minute.",
    "taken_part": "You have already taken part in this study. Thank you.",
    "no_such_place": "We found no current place for you in this study. Please start it again "
    "from the site that sent you.",
    "give_back": "Please return this task, so that your record is not affected.",
    "accept_first": "This is a preview. Accept the task to take part.",
}

# New keys go here. Launch freezes one only where the researcher has worded it.
LATER_WORDING = {
    "declined_after_start": "You have not gone on with the study. What you answered before is "
    "kept, and the same link takes you back to it.",
    "signs_recorded": "To tell people from programs, each page also notes whether it was used by "
    "hand or voice, how long it took, whether you copied from it or pasted into it, whether you "
    "went to another window, whether text appeared without being typed or spoken, and whether "
    "your browser says that it is automated. It does not record which keys you press, your voice, "
    "or anything outside the page.",
    "keep_address": "To come back to your place later, keep the address of this page.",
    "find_address": "If you have already started, open your page from this browser's history.",
    "saving": "Saving your answer is taking longer than usual. Please keep this page open.",
    "reminder": "",
    "reminder_title": "A reminder",
    "tie": "They are equally good",
    "bonus_each": "You earn a bonus of {amount} for each right answer.",
    "bonus_tier": "If at least {percent}% of your answers are right, you get {amount} on top.",
    "bonus_counts": "Only your final answers count, and practice does not.",
    "bonus_highest": "Only the highest of these extra amounts is paid.",
    "bonus_earned": "Your right answers have earned a bonus of {amount}.",
    "not_yet_right": "This is not right yet. Please look again, and change your answer.",
    "page_not_saved": "This page is not saved yet. Please complete the marked questions.",
    "skip": "I have done this before. Skip this part",
    "cannot_say": "Cannot say",
    "tick_all": "Tick all that apply.",
    "tick_one": "Tick at least one of these to continue.",
    "write_number": "Enter a number.",
    "number_between": "Enter a number from {min} to {max}.",
    "number_at_least": "Enter a number of at least {min}.",
    "number_at_most": "Enter a number of at most {max}.",
    "number_steps": "Enter a number in steps of {step}.",
    "rank_once": "1 is the best and {last} the worst. Use each rank once.",
    "rank_tied": "1 is the best and {last} the worst. Equally good ones may share a rank.",
    "rank_all": "Give each one a rank to continue.",
    "rank_repeated": "More than one has the rank {rank}. Use each rank once.",
    "best": "Best",
    "worst": "Worst",
    "best_and_worst": "Choose one as the best, and another as the worst.",
    "reference": "Reference",
    "mark_how": "Drag over words in the text, or tap the first and the last. Then choose how to "
    "mark them. If there is nothing to mark, just go on.",
    "mark_keys": "In the text, arrow keys move, Shift extends, and a number key marks.",
    "mark_none": "No words are selected.",
    "mark_first": "Select words in the text first.",
    "mark_unfinished": "Choose how to mark the selected words, or clear the selection.",
    "mark_clear": "Clear selection",
    "mark_letters": "Select single letters",
    "mark_remove": "Remove",
    "mark_missing": "Is something missing from the text?",
    "mark_typed": "Copy the words to mark into a box, one passage on each line. If there is "
    "nothing to mark, leave the boxes empty.",
    "mark_not_found": "“{words}” is not in the text. Copy the words exactly.",
    "mark_which": "“{words}” is in the text more than once. Add a number, as in “{words} #2” for "
    "the second.",
    "mark_fewer": "Make at most {most} marks.",
    "mark_again": "Your marks do not fit this text. Please check them and send them again.",
    "mark_nothing": "nothing to mark",
    "loading": "Loading…",
    "load_failed": "An image or a recording has not loaded, and we are trying again. If this "
    "message stays, reload the page or open its address in another browser.",
    "listen": "Listen to all of it before you go on.",
    "listened": "You have heard all of it.",
    "confirm_withdraw": "Do you want to leave? You cannot come back to the study afterwards.",
}

# A researcher's own screen may show anything, so these speak of neither explanations nor models.
OWN_SCREEN_WORDING = {
    "title": "Judge short cases",
    "consent": DEFAULT_WORDING["consent"].replace(
        "about how people understand short explanations", "in which you judge short cases"
    ),
    "introduction": "",
    "no_explanation": "(This is empty.)",
    "legend": "Solid underlines count in favour, and dashed ones against. Thicker means stronger.",
    "first": "A",
    "second": "B",
}


def check_wording(key: str, text: str, default: str) -> None:
    if default and not text:
        raise ValueError(f"The wording {key} is empty. Leave it out to keep the default")
    known = re.findall(r"\{\w+\}", default) if key != "instructions" else []
    if known and (unknown := set(re.findall(r"\{\w+\}", text)) - set(known)):
        raise ValueError(f"The wording {key} can use {' and '.join(known)}, not {min(unknown)}")
    if key == "check" and "{label}" not in text:
        raise ValueError("The wording check needs {label}, or nobody can pass an attention check")


def fill(text: str, **values: object) -> str:
    """Unlike str.format, this leaves a researcher's other braces alone."""
    for name, value in values.items():
        text = text.replace(f"{{{name}}}", str(value))
    return text
