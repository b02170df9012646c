from django.db import models

from evaluation.models.projects import ProjectRecord


class Corpus(ProjectRecord):
    """An uploaded table. It has documents once its columns are chosen."""

    file = models.FileField(upload_to="corpora/", max_length=300)
    filename = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)
    text_column = models.TextField(blank=True)
    label_column = models.TextField(blank=True)
    size = models.PositiveIntegerField(default=0)
    sensitive = models.BooleanField(default=False)
    note = models.TextField(blank=True)

    class Meta(ProjectRecord.Meta):
        verbose_name_plural = "corpora"

    @property
    def imported(self) -> bool:
        return self.size > 0


class Document(models.Model):
    corpus = models.ForeignKey(Corpus, on_delete=models.CASCADE, related_name="documents")
    number = models.PositiveIntegerField()
    text = models.TextField()
    label = models.CharField(max_length=200)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["corpus", "number"], name="one_document_per_number")
        ]

    def __str__(self) -> str:
        return f"Document {self.number}"
