from argparse import ArgumentParser
from typing import Any

from analysis.number_text import number_text
from evaluation.management import attribution as attribution_command
from evaluation.management import ksat
from evaluation.management.base import StudyplatformCommand, add_json_flag, record
from evaluation.models import ExplanationSet, Training
from evaluation.training.explanations import build_explanations, concept_share, count_differing
from modeling.explanations import WORDINGS
from modeling.sampling import FALLBACKS, PAPER_ITEMS


class Command(StudyplatformCommand):
    help = "Draw a study's items and explain each, with trained models or any Hugging Face one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("training", type=int, nargs="?", help="its id; the newest by default")
        parser.add_argument(
            "--items", type=int, help=f"{PAPER_ITEMS} by default, or as many as the corpus fills"
        )
        parser.add_argument(
            "--any-items",
            action="store_true",
            help="also draw documents that look the same under two conditions, as the paper does",
        )
        parser.add_argument("--wording", choices=WORDINGS, default="paper")
        parser.add_argument(
            "--fallback",
            choices=FALLBACKS,
            default="none",
            help="what to do when a topic has too few documents in a probability band",
        )
        parser.add_argument(
            "--mistakes",
            type=float,
            default=0,
            metavar="SHARE",
            help="the share of items, from 0 to 1, that the models got wrong",
        )
        parser.add_argument(
            "--controls",
            action="store_true",
            help="add random words and TF-IDF keywords as conditions",
        )
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--show", type=int, default=3, metavar="N", help="print N items")
        parser.add_argument(
            "--ksat", type=int, metavar="RUN", help="set this KSAT run's explanations beside ATTN's"
        )
        attribution_command.add_arguments(parser)
        add_json_flag(parser)

    def handle(self, **options: Any) -> None:
        explanations = self._build(options)
        items = list(explanations.items.prefetch_related("stimuli__condition"))
        lines = []
        for item in items[: max(options["show"], 0)]:
            lines.append(f"{item.true_label or item.stimuli.all()[0].label}: {item.text}")
            lines += [f"  {s.condition.title:20} {s}" for s in item.stimuli.all()]
        faithfulness = {
            c.name: c.faithfulness for c in explanations.conditions.all() if c.faithfulness
        }
        if faithfulness:
            lines.append("Mean fall in the predicted label's probability:")
        for name, measures in faithfulness.items():
            figures = (f"{measure} {number_text(value)}" for measure, value in measures.items())
            lines.append(f"  {name:20} {', '.join(figures)}")
        differing, share = count_differing(explanations), concept_share(explanations)
        lines.append(f"Items that differ under every condition: {differing} of {len(items)}.")
        if share is not None:
            lines.append(f"KW-same-number shows a concept for {share:.0%} of its words.")
        self.show(
            {
                "explanations": explanations.pk,
                "items": len(items),
                "all_differ": differing,
                "concept_share": share,
                "notes": explanations.notes,
                "faithfulness": faithfulness,
                "sample": [
                    {
                        "item": item.key,
                        "text": item.text,
                        "label": item.true_label,
                        "probability": item.probability,
                        "band": item.band,
                        "explanations": {s.condition.name: str(s) for s in item.stimuli.all()},
                    }
                    for item in items
                ],
            },
            "\n".join(
                [
                    *lines,
                    f"Explanation set {explanations.pk} has {len(items)} items.",
                    *explanations.notes,
                    f"Next: studyplatform study create --explanations {explanations.pk}",
                ]
            ),
        )

    def _build(self, options: dict[str, Any]) -> ExplanationSet:
        if attribution_command.is_asked(self, options):
            return attribution_command.explain(options)
        if options["ksat"] is not None:
            return ksat.explain(options)
        names = ("items", "wording", "fallback", "seed", "mistakes", "controls", "any_items")
        return build_explanations(
            training=record(Training, options["training"]),
            **{name: options[name] for name in names},
        )
