from .audit.audit import audit_corpus
from .audit.leakage import LeakageDetector
from .audit.near.check import NearSettings
from .audit.repair import Repair
from .audit.report import html_report
from .audit.shortcuts import ShortcutDetector, ablated
from .corpus.corpus import Corpus
from .corpus.statistics import describe
from .corpus.text import offsets
from .datasets import (
    BeerLoader,
    ERASERLoader,
    HateXplainLoader,
    HighlightLoader,
    HotelLoader,
    MoviesLoader,
    R2ALoader,
    ToyLoader,
)
from .errors import InputError
from .evaluators.retrieval.audit import audit_collection
from .evaluators.retrieval.launch import start_retrieval
from .evaluators.retrieval.reading import read_collection
from .evaluators.retrieval.result import RetrievalResult
from .evaluators.risk.acs import acs_task
from .evaluators.risk.given_scores import measure_scores
from .evaluators.risk.plan import plan_risk
from .evaluators.risk.report import risk_report
from .evaluators.risk.task import RiskTask
from .evaluators.zero_shot.launch import start_zero_shot
from .evaluators.zero_shot.result import ZeroShotResult, compare_zero_shot
from .explain.apply import predict_texts
from .explain.exported import export_model, load_model
from .explain.launch import attach_model, explain_model
from .explain.probes.probing import probe_run
from .fixing.fix_files import fix_corpus
from .handoff.export import LabelStudioExporter, label_studio
from .io import ReadOptions
from .io.write_back.own_file import own_file
from .io.writing import write_splits
from .prepare import (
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
from .prepare.replay import replay_receipt
from .report.html import run_report
from .results.analyzers import Analyzer, HighlightPositionAnalyzer, MetricsAnalyzer, PredictionAnalyzer
from .results.calibration import measure_calibration, run_calibration
from .results.comparison import compare_runs
from .results.imported.importing import import_predictions
from .results.latex import latex_table
from .results.predictions import read_predictions
from .results.selections import readability, span_count
from .results.slices import find_slices
from .review.verdicts import Verdicts
from .runs.archive import export_run, import_run
from .runs.deletion import delete_run
from .runs.launch import resume_run
from .runs.store import Workspace
from .training.launch import repeat_run, start_grid, start_training
from .version import __version__
from .workspace.sources import open_corpus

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
    "attach_model",
    "audit_collection",
    "audit_corpus",
    "class_weights",
    "compare_runs",
    "compare_zero_shot",
    "delete_run",
    "describe",
    "explain_model",
    "export_model",
    "export_run",
    "find_slices",
    "fix_corpus",
    "html_report",
    "import_predictions",
    "import_run",
    "label_studio",
    "latex_table",
    "link_weights",
    "load_model",
    "measure_calibration",
    "measure_scores",
    "offsets",
    "open_corpus",
    "own_file",
    "plan_risk",
    "predict_texts",
    "probe_run",
    "read_collection",
    "read_predictions",
    "readability",
    "remove_leakage",
    "repeat_run",
    "replay_receipt",
    "resume_run",
    "risk_report",
    "run_calibration",
    "run_report",
    "span_count",
    "start_grid",
    "start_retrieval",
    "start_training",
    "start_zero_shot",
    "write_splits",
]
