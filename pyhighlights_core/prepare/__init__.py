"""Steps from a corpus to a corpus, and replaying them from a receipt."""

from pyhighlights_core.prepare.aggregator import AnnotationAggregator
from pyhighlights_core.prepare.grouping import Grouping
from pyhighlights_core.prepare.label_mapper import LabelMapper
from pyhighlights_core.prepare.leakage_remover import PRIORITY, LeakageRemover, remove_leakage
from pyhighlights_core.prepare.length_filter import LengthFilter
from pyhighlights_core.prepare.preprocessor import Pipeline, Preprocessor
from pyhighlights_core.prepare.splitter import Splitter
from pyhighlights_core.prepare.weights import ClassWeights, KnowledgeWeights, class_weights, link_weights

__all__ = [
    "PRIORITY",
    "AnnotationAggregator",
    "ClassWeights",
    "Grouping",
    "KnowledgeWeights",
    "LabelMapper",
    "LeakageRemover",
    "LengthFilter",
    "Pipeline",
    "Preprocessor",
    "Splitter",
    "class_weights",
    "link_weights",
    "remove_leakage",
]
