"""Release 0.1.0 logged the name of a route or a command. This turns it into a sentence."""

# A name's first word is the kind of record, and the rest is what was done to it.
_RECORDS = {
    "ksatrun": "KSAT run",
    "training": "models",
    "people": "ids and codes",
}
_DONE = {
    "": "Built explanations from the {record}",
    "approval rule": "Changed who is paid automatically",
    "approve": "Approved submissions",
    "attn": "Trained ATTN on the same texts",
    "bonus": "Gave a bonus",
    "budget": "Changed the budget",
    "cancel": "Cancelled the {record}",
    "check ledger": "Compared the ledger with the recruiter's records",
    "close": "Closed the {record}",
    "copy": "Copied the {record}",
    "create": "Created the {record}",
    "decide reject": "Rejected a submission",
    "decide settle": "Recorded a payment made another way",
    "delete": "Deleted the {record}",
    "download": "Downloaded the {record}",
    "edit": "Edited the {record}",
    "erase": "Erased a person's data",
    "exclude": "Excluded a person",
    "export": "Exported the {record}'s data",
    "extend": "Added conditions",
    "import": "Imported the {record}",
    "include": "Included a person again",
    "invitations": "Downloaded the invitations",
    "launch": "Launched the {record}",
    "ledger": "Downloaded the ledger",
    "ledger file": "Downloaded the ledger",
    "list": "Created the {record}",
    "look": "Looked at the results",
    "member": "Changed a membership",
    "past pilot": "Opened the places after the pilot",
    "pause": "Paused the {record}",
    "payments": "Reviewed the payments",
    "preregister": "Exported the preregistration",
    "recruit": "Set up recruiting",
    "recruiting": "Set up recruiting",
    "rehearse": "Started a rehearsal",
    "reject": "Rejected a submission",
    "reopen": "Reopened the listing",
    "report": "Wrote the report",
    "resolve": "Decided a failed or unknown payment",
    "resume": "Resumed the {record}",
    "retention": "Changed how long ids are kept",
    "retry": "Tried the {record} again",
    "scheme": "Downloaded the scheme",
    "sensitive": "Marked the {record} as sensitive",
    "stop": "Stopped the {record}",
    "top up": "Topped up the pay",
    "upload": "Uploaded the {record}",
    "webhook": "Subscribed to the recruiter's notifications",
}


def sentence(action: str) -> str:
    if action[:1].isupper():  # Stored as a sentence already.
        return action
    kind, _, done = action.partition(" ")
    if action == "corpus":
        return "Chose the corpus's columns."
    if done.startswith("download "):
        return f"Downloaded {done.removeprefix('download ')}."
    wording = _DONE.get(done, "Worked on the {record} ({done})")
    return wording.format(record=_RECORDS.get(kind, kind), done=done) + "."
