"""The job behind a KSAT run."""

from base64 import b64decode

from evaluation.jobs.child import TorchProcess
from evaluation.jobs.runner import RunningJob
from evaluation.ksat.runs import corpus_frame
from evaluation.models.ksat import KsatPrediction, KsatRun
from modeling.ksat.readings import Reading


def run(running: RunningJob) -> None:
    record = KsatRun.objects.get(job=running.job)
    frame = corpus_frame(record.corpus, record.split_column, record.group_column)
    with TorchProcess() as child:
        result = child.call(
            "ksat",
            progress=running.report,
            corpus=frame.to_dict("list"),
            scheme=record.scheme_source,
            settings=record.settings,
            with_readings=True,
        )
    running.report(1, "Saving the predictions")
    ids = list(record.corpus.documents.order_by("number").values_list("pk", flat=True))
    truths = record.scheme.outcomes_of(frame["label"].tolist())
    predictions = []
    for found in result.pop("readings"):
        reading = Reading(**found["reading"])
        predictions.append(
            KsatPrediction(
                run=record,
                document_id=ids[found["row"]],
                fold=found["fold"],
                outcome=reading.outcome,
                true_outcome=truths[found["row"]],
                probability=max(reading.probabilities),
                reading=found["reading"],
                vectors=b64decode(found["vectors"]),
            )
        )
    with running.finishing():
        KsatPrediction.objects.bulk_create(predictions, batch_size=500)
        KsatRun.objects.filter(pk=record.pk).update(result=result)
