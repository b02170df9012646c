from evaluation.design.presets.rating import Rating


class Ranking(Rating):
    title = "Ranking"
    description = "Several outputs on one screen: rank them, score each, or pick best and worst."
    asked = "judged several outputs of an item on one screen, in counterbalanced order"
    sides = None
    unit = "set of conditions"
    usual_question = {"name": "rank", "kind": "ranking", "text": "Rank these from best to worst."}
    wording = {
        **Rating.wording,
        "instructions": "Each page shows several options in a random order, each under a letter. "
        "Go through all of them, then answer:\n\n{questions}\n\nWe want your own view.",
    }
