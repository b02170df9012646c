"""Mixed models in which raters are crossed with items. In lme4's notation, each one is

value ~ condition + (1|worker) + (1|item) + (1|worker:condition) + (1|item:condition).
"""

from analysis.mixed.linear import MixedFit, fit_mixed
from analysis.mixed.ordinal import OrdinalFit, fit_ordinal

__all__ = ["MixedFit", "OrdinalFit", "fit_mixed", "fit_ordinal"]
