"""The job behind a KSAT run."""

from base64 import b64decode
from pathlib import Path
from tempfile import TemporaryDirectory

from evaluation.core.bulk import delete_in_turns, insert_in_turns
from evaluation.corpora.frames import corpus_frame
from evaluation.jobs.child import TorchProcess
from evaluation.jobs.runner import RunningJob
from evaluation.models.ksat import KsatPrediction, KsatRun
from evaluation.training.model_files import store_folder
from modeling.ksat.readings import Reading


def run(running: RunningJob) -> None:
    record = KsatRun.objects.get(job=running.job)
    frame = corpus_frame(record.corpus, record.split_column, record.group_column)
    # Each attempt has its own folder, so a worker that lost the job cannot overwrite the winner.
    stored = f"ksat/{record.pk}/{running.job.lease}"
    with TemporaryDirectory() as scratch, TorchProcess() as child:
        result = child.call(
            "ksat",
            progress=running.report,
            corpus=frame.to_dict("list"),
            scheme=record.scheme_source,
            settings=record.settings,
            with_readings=True,
            folder=scratch,
        )
        running.report(1, "Saving the models and predictions")
        store_folder(Path(scratch), stored)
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
    delete_in_turns(record.predictions.all(), running.turn)  # An earlier attempt's.
    insert_in_turns(predictions, running.turn)
    with running.finishing():
        KsatRun.objects.filter(pk=record.pk).update(result=result, folder=stored)
