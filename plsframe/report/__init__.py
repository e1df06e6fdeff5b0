"""A calibration, or a test of one, as a self-contained HTML file."""

from plsframe.evaluation import Evaluation
from plsframe.files.output import StrPath, atomic
from plsframe.model import Model
from plsframe.report import pages
from plsframe.report.charts import house_style

__all__ = ["write_evaluation", "write_report"]


def write_report(model: Model, path: StrPath) -> None:
    """Write the verdict on a calibration, the evidence for it, and how to reproduce it."""
    with atomic(path) as file, house_style():
        file.write(pages.calibration(model).encode(errors="replace"))


def write_evaluation(model: Model, evaluation: Evaluation, path: StrPath) -> None:
    """Write how the model did on a test set."""
    with atomic(path) as file, house_style():
        file.write(pages.evaluation(model, evaluation).encode(errors="replace"))
