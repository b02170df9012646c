"""Conditions that were chosen between, best first."""

from analysis._wording import p_text
from analysis.plan import AnalysisPlan, Outcome
from analysis.ranking import Ranking
from analysis.report._outcome_tables import INTERVAL
from analysis.report.document import Cell, Table, chance, count, figure, share

_HEADER = ["Condition", "Rank", "Score", *INTERVAL, "Wins", "Losses", "Ties", "Best-worst"]
_MEANING = (
    "Scores are Bradley-Terry log strengths, which sum to zero; a tie is half a win. With 95% "
    "confidence, every true rank is in its range. Best-worst is wins less losses, in percent."
)


def ranking_table(ranking: Ranking, outcome: Outcome, plan: AnalysisPlan, key: str) -> Table:
    rows: list[list[Cell]] = [
        [
            plan.conditions[each.condition],
            "–".join(map(str, sorted({each.best_rank, each.worst_rank}))),
            *map(figure, (each.score, each.low, each.high)),
            *map(count, (each.wins, each.losses, each.ties)),
            figure(each.best_worst, 1),
        ]
        for each in ranking.rows
    ]
    notes = [_MEANING, *filter(None, [_sides(ranking)]), *ranking.notes]
    return Table(f"{key}-ranking", f"{outcome.title}: ranking", _HEADER, rows, notes)


def _sides(ranking: Ranking) -> str:
    sentences = [f"Ties are {share(ranking.tie_share)} of the answers."] * bool(ranking.tie_share)
    if ranking.first_share is not None:
        sentences.append(f"The side shown first won {share(ranking.first_share)} of the choices.")
    if bias := ranking.side_bias:
        even, low, high = map(chance, (bias.estimate, *bias.interval()))
        sentences.append(
            f"Between equal conditions it would win {even} (95% interval {low} to {high}; p for "
            f"no bias {p_text(bias.p)})."
        )
    return " ".join(sentences)
