"""A calibration, or a test of one, as a self-contained HTML file."""

from pathlib import Path

from plsframe.errors import InputError
from plsframe.evaluation import Evaluation
from plsframe.files.output import StrPath, atomic
from plsframe.model import Model
from plsframe.report import pages
from plsframe.report.charts import house_style

__all__ = ["check_name", "write_evaluation", "write_report"]


def check_name(path: StrPath) -> None:
    """Refuse a name that promises another format, such as a PDF's or a model's."""
    if Path(path).suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(
            f"Cannot write {path}: a report is HTML, so name it .html. A browser prints it as PDF."
        )


def write_report(model: Model, path: StrPath) -> None:
    """Write the verdict on a calibration, the evidence for it, and how to reproduce it."""
    check_name(path)
    with atomic(path) as file, house_style():
        file.write(pages.calibration(model).encode(errors="replace"))


def write_evaluation(model: Model, evaluation: Evaluation, path: StrPath) -> None:
    """Write how the model did on a test set."""
    check_name(path)
    with atomic(path) as file, house_style():
        file.write(pages.evaluation(model, evaluation).encode(errors="replace"))
