"""What a release has offered must stay. Add to these lists; never take from them."""

import re
from pathlib import Path

import typer

import pyhighlights_core
from pyhighlights_core.cli.main import cli

NAMES = """
AnnotationAggregator BeerLoader ClassWeights Corpus ERASERLoader HateXplainLoader HighlightLoader HotelLoader InputError
KnowledgeWeights LabelMapper LeakageDetector LeakageRemover LengthFilter MoviesLoader NearSettings Pipeline Preprocessor
R2ALoader ReadOptions Repair ShortcutDetector Splitter ToyLoader Workspace __version__ ablated audit_corpus
class_weights describe html_report link_weights open_corpus read_predictions remove_leakage start_training write_splits
Grouping replay_receipt
"""


def test_the_python_names():
    assert sorted(pyhighlights_core.__all__) == sorted(NAMES.split())


def test_the_commands():
    commands = ["app", "audit", "prepare", "train", "runs", "predictions", "export", "push"]
    assert list(typer.main.get_command(cli).commands) == commands


def test_the_docs_import_only_public_names():
    for page in Path(__file__).parents[1].glob("docs/*.md"):
        for module, names in re.findall(r"from (pyhighlights_core\S*) import (.+)", page.read_text(encoding="utf-8")):
            assert module == "pyhighlights_core", page
            assert set(names.split(", ")) <= set(pyhighlights_core.__all__), page
