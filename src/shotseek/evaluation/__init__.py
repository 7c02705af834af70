"""Measure search quality on labelled files, through the public `Library`."""

from shotseek.evaluation.classify import Classification, classify
from shotseek.evaluation.protocol import Evaluation, evaluate
from shotseek.evaluation.report import write_report

__all__ = ["Classification", "Evaluation", "classify", "evaluate", "write_report"]
