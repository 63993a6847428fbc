"""From unlabelled photos to a recipe."""

from agrisim.fit.fitting import Fit
from agrisim.fit.geometry import Known
from agrisim.fit.run import fit

__all__ = ["Fit", "Known", "fit"]
