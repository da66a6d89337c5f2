"""What a model's scores are read against: classic models on the same rows, and itself once recalibrated."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from pyhighlights_core.evaluators.risk.cells import comparable
from pyhighlights_core.evaluators.risk.numbers import numbers
from pyhighlights_core.evaluators.risk.prompts import FEATURE
from pyhighlights_core.evaluators.risk.task import Column, RiskTask

# Boosting needs a dense matrix, so it gets fewer words than the regression.
_WORDS, _DENSE_WORDS, _CATEGORIES = 30_000, 500, 100
_MOSTLY = 0.9
_EDGE = 1e-9


def classic_scores(task: RiskTask, train: pd.DataFrame, test: pd.DataFrame, seed: int) -> dict[str, np.ndarray]:
    """Both learn from the columns that the language model is told."""
    kinds = {FEATURE + it: _kind(train[FEATURE + it], task.columns.get(it, Column())) for it in task.features}
    rows = pd.concat([train, test])
    rows = pd.DataFrame({it: numbers(rows[it]) if kind == "number" else rows[it] for it, kind in kinds.items()})
    # Stopping early needs a few rows of each class to set aside.
    boosting = HistGradientBoostingClassifier(
        early_stopping=train["label"].value_counts().min() >= 50, random_state=seed
    )
    models = {
        "logistic_regression": make_pipeline(
            _encoder(kinds, dense=False), LogisticRegression(C=10 if "text" in kinds.values() else 1, max_iter=1000)
        ),
        "gradient_boosting": make_pipeline(_encoder(kinds, dense=True), boosting),
    }
    return {
        name: model.fit(rows.iloc[: len(train)], train["label"]).predict_proba(rows.iloc[len(train) :])[:, 1]
        for name, model in models.items()
    }


def _kind(cells: pd.Series, column: Column) -> str:
    filled = cells[cells != ""]
    named = filled.drop_duplicates().map(comparable).isin(list(map(comparable, column.values)))
    # Numbers that mostly have names are codes.
    if filled.empty or named.mean() > 0.5:
        return "category"
    if numbers(filled).notna().mean() >= _MOSTLY:
        return "number"
    return "text" if filled.nunique() > min(_CATEGORIES, len(filled) / 2) else "category"


def _encoder(kinds: dict[str, str], dense: bool) -> ColumnTransformer:
    def step(title: str, kind: str) -> tuple[Any, Any]:
        if kind == "number":
            return make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler()), [title]
        if kind == "category":
            return OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=_CATEGORIES), [title]
        most = _DENSE_WORDS if dense else _WORDS
        return TfidfVectorizer(token_pattern=r"\w+|\S", max_features=most, sublinear_tf=True), title

    steps = [(str(place), *step(title, kind)) for place, (title, kind) in enumerate(kinds.items())]
    return ColumnTransformer(steps, sparse_threshold=0 if dense else 1)


def recalibrated(val: pd.DataFrame, scores: pd.Series) -> np.ndarray:
    """Platt scaling, whose two parameters a few hundred rows can bear."""
    known, unknown = (logit(each.clip(_EDGE, 1 - _EDGE).to_numpy())[:, None] for each in (val["score"], scores))
    model = make_pipeline(StandardScaler(), LogisticRegression(C=10))
    return model.fit(known, val["label"]).predict_proba(unknown)[:, 1]
