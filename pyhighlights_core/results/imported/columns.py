"""Which column of a file of predictions is what."""

from collections.abc import Mapping
from typing import Any

from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS, COLUMNS
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.io.columns.pairs import usual_pairs
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_text
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import listing, quoted

# The names that tools give them, the likeliest first.
_USUAL = {
    "text": (*names.USUAL["text"], "input", "document", "tokens"),
    "predicted": "predicted prediction pred predicted_label predicted_class pred_label y_pred answer output",
    "label": "label gold_label true_label gold y_true true_class target class",
    "selected": "selected selected_words selected_tokens selection rationale rationales explanation evidence spans",
    "scores": "scores word_scores token_scores attributions attribution shap_values shap importances weights "
    "word_attributions token_attributions",
    "highlights": "gold_highlights highlights gold_rationale",
    "confidence": "confidence probability prob score",
    "probabilities": "probabilities probs",
    "split": "split",
    "seed": "seed",
}
ROLES = tuple(_USUAL)


def titles(source: Source) -> list[str]:
    """Its columns, and the JSON objects that the reader spread over columns such as `scores.good`."""
    return list(dict.fromkeys([*source.columns, *(title.partition(".")[0] for title in source.columns)]))


def find_columns(source: Source, chosen: Mapping[str, str]) -> dict[str, str]:
    """Each role's column, or "" for none. `chosen` settles some of them."""
    if unknown := [role for role in chosen if role not in ROLES]:
        raise InputError(
            f"{quoted(unknown[0])} is no role of a column. The roles are {listing(ROLES, len(ROLES))}.",
            code="invalid-option",
        )
    by_key = {names.key(title): title for title in reversed(titles(source))}
    roles = {}
    for role, wanted in chosen.items():
        if (title := wanted and (source.find(wanted) or by_key.get(names.key(wanted)))) is None:
            raise source.no_column(wanted, role)
        roles[role] = title
    for role, usual in _USUAL.items():
        found = (by_key.get(name) for name in (usual.split() if isinstance(usual, str) else usual))
        roles.setdefault(role, next((title for title in found if title and title not in roles.values()), ""))
    # With no other explanation in the file, its highlights are the model's.
    if not (roles["selected"] or roles["scores"] or "highlights" in chosen or "gold" in roles["highlights"].lower()):
        roles["selected"], roles["highlights"] = roles["highlights"], ""
    return roles


def find_pair(source: Source, roles: Mapping[str, str]) -> list[str]:
    """The two sides, unless another column is the text."""
    taken = {title for role, title in roles.items() if role != "text"}
    pairs = usual_pairs({title: column for title, column in source.sample.items() if title not in taken})
    is_open = names.key(roles["text"]) in ("", "tokens")
    return next((list(pair) for pair in pairs if is_open or roles["text"] in pair), [])


def require_columns(source: Source, roles: Mapping[str, str], has_ids: bool = False) -> None:
    """Where a file `has_ids` of a corpus, the texts can be looked up."""
    for role, what in {"text": "the texts", "predicted": "the predicted class"}.items():
        if not (roles[role] or (role == "text" and has_ids)):
            raise InputError(
                f"{source.name} has no column that could be found for {what}. "
                f"Its columns are {listing(map(quoted, source.columns), 20)}.",
                Hint(f"Mend the header, or choose the column with {what}.", role),
                *[Hint("A column of ids serves too, if you name their corpus.", "corpus")] * (role == "text"),
                code="missing-column",
            )
    for role, title in roles.items():
        if title and title not in source.columns and role not in ("scores", "probabilities"):
            raise InputError(
                f"{source.name}: {quoted(title)} holds objects.",
                Hint("Choose a column inside it.", role),
                code="nested-column",
            )


def other_columns(source: Source, roles: Mapping[str, str]) -> dict[str, list[str]]:
    """The user's own, as text: those with no role, and no lists."""
    used = {names.key(title) for title in (*roles.values(), *COLUMNS, *ANNOTATOR_COLUMNS) if title}
    if source.named("sample_id"):  # `highlights predictions` wrote it.
        used |= {"file", "row"}
    return {
        title: list(map(as_text, column))
        for title, column in source.columns.items()
        if used.isdisjoint({names.key(title), names.key(title.partition(".")[0])})
        and not any(isinstance(cell, list | dict) for cell in source.sample[title])
    }


def cells(source: Source, title: str) -> list[Any]:
    """A column, with an object that the reader spread out put together again as (key, value) pairs."""
    if not title:
        return [None] * len(source)
    found: list[Any] = []
    # Table by table: the source takes "scores.Slow" and "scores.slow" for one header.
    for table in source.tables:
        split = ((*name.partition("."), column) for name, column in table.columns.items())
        inner = [(key, column) for head, dot, key, column in split if dot and names.key(head) == names.key(title)]
        found += [
            [(key, column[row]) for key, column in inner if column[row] is not None] for row in range(len(table.rows))
        ]
    whole = source.columns.get(title)
    # The reader leaves an object whole if it has the key "start".
    return (
        [pairs if cell is None and pairs else cell for cell, pairs in zip(whole, found, strict=True)]
        if whole
        else found
    )
