"""The signs of careless work that a study can record, or exclude people for."""

FLAGS = {
    "speeding": "Answered too fast",
    "identical": "Gave the same answers throughout",
    "failed_checks": "Failed attention checks",
    "hidden_tab": "Often left the page",
    "pasted": "Pasted text",
    "automated": "Used an automated browser",
}
