"""The steps that can be applied to a corpus once it is loaded."""

from pyhighlights_core.corpus.annotators import AnnotationAggregator
from pyhighlights_core.corpus.preprocessor import Preprocessor
from pyhighlights_core.corpus.preprocessors.grouping import Grouping
from pyhighlights_core.corpus.preprocessors.label_mapper import LabelMapper
from pyhighlights_core.corpus.preprocessors.leakage_remover import PRIORITY, LeakageRemover, remove_leakage
from pyhighlights_core.corpus.preprocessors.length_filter import LengthFilter
from pyhighlights_core.corpus.preprocessors.pipeline import Pipeline
from pyhighlights_core.corpus.preprocessors.weights import ClassWeights, KnowledgeWeights, class_weights, link_weights
from pyhighlights_core.corpus.splitting import Splitter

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
