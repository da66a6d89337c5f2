"""Baselines for a model's scores: logistic regression, gradient boosting, and Platt scaling of the scores."""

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

from pyhighlights_core.evaluators.risk.cells import match_key, to_numbers
from pyhighlights_core.evaluators.risk.prompts import FEATURE
from pyhighlights_core.evaluators.risk.task import Column, RiskTask

# Boosting needs a dense matrix, so it gets fewer words than the regression.
_WORDS, _DENSE_WORDS, _CATEGORIES = 30_000, 500, 100
_MIN_NUMERIC_SHARE = 0.9
_EPSILON = 1e-9


def baseline_scores(task: RiskTask, train: pd.DataFrame, test: pd.DataFrame, seed: int) -> dict[str, np.ndarray]:
    """Both learn from the columns that the language model is told."""
    kinds = {FEATURE + it: _kind(train[FEATURE + it], task.columns.get(it, Column())) for it in task.features}
    rows = pd.concat([train, test])
    rows = pd.DataFrame({it: to_numbers(rows[it]) if kind == "number" else rows[it] for it, kind in kinds.items()})
    # Early stopping needs a few rows of each class to set aside.
    boosting = HistGradientBoostingClassifier(
        early_stopping=train["label"].value_counts().min() >= 50, random_state=seed
    )
    models = {
        "logistic_regression": make_pipeline(
            _preprocessor(kinds, dense=False),
            LogisticRegression(C=10 if "text" in kinds.values() else 1, max_iter=1000),
        ),
        "gradient_boosting": make_pipeline(_preprocessor(kinds, dense=True), boosting),
    }
    return {
        name: model.fit(rows.iloc[: len(train)], train["label"]).predict_proba(rows.iloc[len(train) :])[:, 1]
        for name, model in models.items()
    }


def _kind(cells: pd.Series, column: Column) -> str:
    filled = cells[cells != ""]
    named = filled.drop_duplicates().map(match_key).isin(list(map(match_key, column.values)))
    # Numbers that mostly have names are codes.
    if filled.empty or named.mean() > 0.5:
        return "category"
    if to_numbers(filled).notna().mean() >= _MIN_NUMERIC_SHARE:
        return "number"
    return "text" if filled.nunique() > min(_CATEGORIES, len(filled) / 2) else "category"


def _preprocessor(kinds: dict[str, str], dense: bool) -> ColumnTransformer:
    def step(title: str, kind: str) -> tuple[Any, Any]:
        if kind == "number":
            return make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler()), [title]
        if kind == "category":
            return OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=_CATEGORIES), [title]
        most = _DENSE_WORDS if dense else _WORDS
        return TfidfVectorizer(token_pattern=r"\w+|\S", max_features=most, sublinear_tf=True), title

    steps = [(str(place), *step(title, kind)) for place, (title, kind) in enumerate(kinds.items())]
    return ColumnTransformer(steps, sparse_threshold=0 if dense else 1)


def platt_scale(val: pd.DataFrame, scores: pd.Series) -> np.ndarray:
    """Fitted on `val`. It has two parameters, so a few hundred rows are enough."""
    known, unknown = (logit(each.clip(_EPSILON, 1 - _EPSILON).to_numpy())[:, None] for each in (val["score"], scores))
    model = make_pipeline(StandardScaler(), LogisticRegression(C=10))
    return model.fit(known, val["label"]).predict_proba(unknown)[:, 1]
