"""From unlabelled photos to a recipe."""

from agrisim.fit.geometry import Known
from agrisim.fit.run import Fit, fit

__all__ = ["Fit", "Known", "fit"]
