from abc import ABC, abstractmethod
from typing import Any

from markupsafe import Markup


class Format(ABC):
    """A way to show one column of a stimulus."""

    # The wording that is printed under a trial which shows this format, if any.
    legend = ""
    # The settings of a part that only some formats use. The study form offers them for those.
    uses: tuple[str, ...] = ()
    # The static files that a page needs to show it.
    assets: tuple[str, ...] = ()

    def read(self, cell: str, source: str) -> Any:
        """The value that a cell stands for. Raises InputError if it cannot be shown this way.

        `source` is the cell of the column that the part's `of` names.
        """
        return cell

    @abstractmethod
    def render(self, value: Any) -> Markup: ...

    def plain(self, value: Any) -> str:
        """The words that a rater reads."""
        return str(value)
