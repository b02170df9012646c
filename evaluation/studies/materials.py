"""The explanations that a study draws on."""

from collections import defaultdict
from dataclasses import dataclass

from evaluation.models import ExplanationSet, Item, Stimulus


@dataclass(frozen=True)
class Materials:
    # The items that have every condition, each with its stimuli by condition name.
    complete: dict[Item, dict[str, Stimulus]]
    # The others' keys, each with the conditions that it lacks.
    missing: dict[str, list[str]]

    @property
    def stimuli(self) -> list[Stimulus]:
        return [stimulus for row in self.complete.values() for stimulus in row.values()]

    @property
    def labels(self) -> list[str]:
        labels = {s.label for s in self.stimuli} | {item.true_label for item in self.complete}
        return sorted(labels - {""}, key=lambda label: (label.casefold(), label))


def load_materials(explanations: ExplanationSet, conditions: list[str]) -> Materials:
    rows: dict[int, dict[str, Stimulus]] = defaultdict(dict)
    chosen = {c.pk: c for c in explanations.conditions.filter(name__in=conditions)}
    for stimulus in Stimulus.objects.filter(condition__in=list(chosen)):
        stimulus.condition = chosen[stimulus.condition_id]
        rows[stimulus.item_id][stimulus.condition.name] = stimulus
    complete, missing = {}, {}
    for item in explanations.items.all():
        if lacking := [name for name in conditions if name not in rows[item.pk]]:
            missing[item.key] = lacking
        else:
            complete[item] = rows[item.pk]
    return Materials(complete, missing)
