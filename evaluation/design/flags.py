"""What a study can notice about a rater's work."""

# A rule fixed at launch may exclude people for these.
RULE_FLAGS = {
    "speeding": "Answered too fast",
    "identical": "Gave the same answers throughout",
    "failed_checks": "Failed attention checks",
    "hidden_tab": "Often left the page",
    "pasted": "Pasted text",
    "automated": "Used an automated browser",
}
# Signs that a rater is not reading, or not a person. Each has an innocent cause too, so a
# researcher must judge them.
SIGNS = {
    "wrong_clock": "Reported impossible times",
    "no_events": "Answered without touching the page",
    "copied": "Often copied what was shown",
    "away": "Went away before nearly every answer",
    "untyped": "Sent text that was not typed or spoken",
    "unrelated": "Gave answers unrelated to the others'",
}
FLAGS = RULE_FLAGS | SIGNS
