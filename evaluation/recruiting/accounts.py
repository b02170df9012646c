from evaluation.models import Study


def money_summary(study: Study) -> None:
    """A study that recruits by link pays nobody."""
