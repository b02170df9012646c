"""The files that other tools export, as plain tables of answers. A tool is one module here."""

from analysis.tables import Table
from analysis.tools import jspsych, label_studio, mturk, potato, qualtrics, study
from analysis.tools._export import Export

__all__ = ["Export", "unpack"]

_TOOLS = (mturk, study, qualtrics, jspsych, label_studio, potato)


def unpack(table: Table) -> Export:
    """A table that no tool claims is returned as it is."""
    return next((tool.unpack(table) for tool in _TOOLS if tool.recognises(table)), Export(table))
