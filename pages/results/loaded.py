"""What the page reads once and keeps. A key holds the run's folder or the workspace, so visitors share nothing."""

from collections.abc import Callable
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from pages.widgets import visitor
from pages.widgets.corpus_picker import cache_key, stored_corpus
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.notes import Note
from pyhighlights_core.results.comparison import compare_with_cautions
from pyhighlights_core.results.entries import Entry
from pyhighlights_core.results.predictions import joined_predictions

T = TypeVar("T")


def corpus(entry: Entry) -> Corpus:
    return stored_corpus(str(entry.run.workspace_root), entry.run.corpus_fingerprint)


def predictions(entry: Entry) -> pd.DataFrame:
    """Of every finished seed, on the split that the table scores."""
    return _predictions(run_key(entry), entry)


def run_key(entry: Entry) -> tuple[object, ...]:
    return str(entry.run.folder), entry.manifest.created, entry.seeds, entry.run.predictions_stamp(entry.seeds[0])


def of_run(entry: Entry, question: object, answer: Callable[[pd.DataFrame], T]) -> T:
    """`answer` of the run's predictions, worked out once for each `question`."""
    return _kept((run_key(entry), question), lambda: answer(predictions(entry)))


def compared(first: Entry, second: Entry) -> tuple[pd.DataFrame, list[Note]]:
    # With the names, since the cautions quote them.
    key = [(run_key(entry), entry.manifest.name) for entry in (first, second)]
    return _kept(key, lambda: compare_with_cautions(first.run, second.run, "test"))


def of_corpus(entry: Entry, question: object, answer: Callable[[Corpus], T]) -> T:
    found = corpus(entry)
    return _audited((cache_key(found), question), lambda: answer(found))


@st.cache_resource(max_entries=visitor.cache_entries(3), show_spinner="Reading the predictions…")
def _predictions(key: object, _entry: Entry) -> pd.DataFrame:
    return joined_predictions(_entry.run, corpus(_entry), _entry.split)


@st.cache_resource(max_entries=visitor.cache_entries(60), show_spinner="Counting…")
def _kept(key: object, _answer: Callable[[], Any]) -> Any:
    return _answer()


@st.cache_resource(max_entries=visitor.cache_entries(6), show_spinner="Auditing the corpus…")
def _audited(key: object, _answer: Callable[[], Any]) -> Any:
    return _answer()
