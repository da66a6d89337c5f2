"""Highlights Workbench: audit a labelled corpus, train select-then-predict models, read their highlights.

The names below are the Python API, and keep working in later releases. Everything else may move.
"""

from pyhighlights_core.audit.audit import audit_corpus
from pyhighlights_core.audit.leakage import LeakageDetector
from pyhighlights_core.audit.near.check import NearSettings
from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.audit.report import html_report
from pyhighlights_core.audit.shortcuts import ShortcutDetector, ablated
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.statistics import describe
from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.datasets import (
    BeerLoader,
    ERASERLoader,
    HateXplainLoader,
    HighlightLoader,
    HotelLoader,
    MoviesLoader,
    R2ALoader,
    ToyLoader,
)
from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.retrieval.audit import audit_collection
from pyhighlights_core.evaluators.retrieval.launch import start_retrieval
from pyhighlights_core.evaluators.retrieval.reading import read_collection
from pyhighlights_core.evaluators.retrieval.result import RetrievalResult
from pyhighlights_core.evaluators.risk.acs import acs_task
from pyhighlights_core.evaluators.risk.given_scores import measure_scores
from pyhighlights_core.evaluators.risk.plan import plan_risk
from pyhighlights_core.evaluators.risk.report import risk_report
from pyhighlights_core.evaluators.risk.task import RiskTask
from pyhighlights_core.evaluators.zero_shot.launch import start_zero_shot
from pyhighlights_core.evaluators.zero_shot.result import ZeroShotResult, compare_zero_shot
from pyhighlights_core.handoff.exporter import LabelStudioExporter, label_studio
from pyhighlights_core.io import ReadOptions
from pyhighlights_core.io.writing import write_splits
from pyhighlights_core.prepare import (
    AnnotationAggregator,
    ClassWeights,
    Grouping,
    KnowledgeWeights,
    LabelMapper,
    LeakageRemover,
    LengthFilter,
    Pipeline,
    Preprocessor,
    Splitter,
    class_weights,
    link_weights,
    remove_leakage,
)
from pyhighlights_core.prepare.replay import replay_receipt
from pyhighlights_core.results.analyzers import (
    Analyzer,
    HighlightPositionAnalyzer,
    MetricsAnalyzer,
    PredictionAnalyzer,
)
from pyhighlights_core.results.calibration import measure_calibration, run_calibration
from pyhighlights_core.results.comparison import compare_runs
from pyhighlights_core.results.imported.importing import import_predictions
from pyhighlights_core.results.latex import latex_table
from pyhighlights_core.results.predictions import read_predictions
from pyhighlights_core.results.selections import readability, span_count
from pyhighlights_core.review.verdicts import Verdicts
from pyhighlights_core.runs.archive import export_run, import_run
from pyhighlights_core.runs.deletion import delete_run
from pyhighlights_core.runs.launch import resume_run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.training.apply import predict_texts
from pyhighlights_core.training.launch import repeat_run, start_grid, start_training
from pyhighlights_core.version import __version__
from pyhighlights_core.workspace.sources import open_corpus

__all__ = [
    "Analyzer",
    "AnnotationAggregator",
    "BeerLoader",
    "ClassWeights",
    "Corpus",
    "ERASERLoader",
    "Grouping",
    "HateXplainLoader",
    "HighlightLoader",
    "HighlightPositionAnalyzer",
    "HotelLoader",
    "InputError",
    "KnowledgeWeights",
    "LabelMapper",
    "LabelStudioExporter",
    "LeakageDetector",
    "LeakageRemover",
    "LengthFilter",
    "MetricsAnalyzer",
    "MoviesLoader",
    "NearSettings",
    "Pipeline",
    "PredictionAnalyzer",
    "Preprocessor",
    "R2ALoader",
    "ReadOptions",
    "Repair",
    "RetrievalResult",
    "RiskTask",
    "ShortcutDetector",
    "Splitter",
    "ToyLoader",
    "Verdicts",
    "Workspace",
    "ZeroShotResult",
    "__version__",
    "ablated",
    "acs_task",
    "audit_collection",
    "audit_corpus",
    "class_weights",
    "compare_runs",
    "compare_zero_shot",
    "delete_run",
    "describe",
    "export_run",
    "html_report",
    "import_predictions",
    "import_run",
    "label_studio",
    "latex_table",
    "link_weights",
    "measure_calibration",
    "measure_scores",
    "offsets",
    "open_corpus",
    "plan_risk",
    "predict_texts",
    "read_collection",
    "read_predictions",
    "readability",
    "remove_leakage",
    "repeat_run",
    "replay_receipt",
    "resume_run",
    "risk_report",
    "run_calibration",
    "span_count",
    "start_grid",
    "start_retrieval",
    "start_training",
    "start_zero_shot",
    "write_splits",
]
