"""The confusion matrix, whose cells open Review, and the agreement between seeds."""

import pandas as pd
import streamlit as st

from pages.results import loaded
from pages.results.choosing import choose_seed
from pages.widgets.plain import plain
from pyhighlights_core.results import agreement
from pyhighlights_core.results.entries import Entry

_MOST_CLASSES = 8
_CELL = '[class*="st-key-cell-"]'
_STYLE = (
    f"{_CELL} {{ border-radius: .4rem; min-height: 2.75rem; justify-content: center; text-align: center; }}"
    f"{_CELL} a {{ justify-content: center; min-height: 2.5rem; }} {_CELL} a p {{ text-decoration: underline; }}"
    # On a phone Streamlit would stack the columns. They stay a matrix, which scrolls sideways if it must.
    ".st-key-confusion { overflow-x: auto; }"
    ".st-key-confusion [data-testid=stHorizontalBlock] { flex-wrap: nowrap; }"
    ".st-key-confusion [data-testid=stColumn] { min-width: 4.5rem; }"
)


def render(entry: Entry) -> None:
    answer, choices = st.container(), st.container(horizontal=True)
    with choices:
        seed = choose_seed(entry.seeds)
    classes = entry.manifest.classes
    matrix = loaded.of_run(entry, seed, lambda rows: agreement.confusion(rows[rows["seed"] == seed], classes))
    if not matrix.to_numpy().any():
        st.info("These texts have no labels, so mistakes cannot be counted.")
        return
    answer.markdown(f"**{plain(agreement.confusion_sentence(matrix))}**")
    shown = list(classes)
    if len(classes) > _MOST_CLASSES:
        confused = agreement.most_confused(matrix, _MOST_CLASSES)
        label = f"Classes shown: at first, the {_MOST_CLASSES} most confused of {len(classes):,}"
        shown = choices.multiselect(label, classes, confused, max_selections=_MOST_CLASSES + 4) or confused
    _grid(matrix, shown, {"run": entry.run.id, "seed": str(seed), "split": entry.split})
    st.caption("A row is a label, a column what the model said. ✓ is right. Click a number to read those texts.")


def _grid(matrix: pd.DataFrame, shown: list[str], link: dict[str, str]) -> None:
    """Page links, not HTML ones, which would start a new session."""
    styles, widths = [_STYLE], [1.3] + [1] * len(shown)
    with st.container(gap="xxsmall", width=170 * (len(shown) + 1), key="confusion"):
        for column, name in zip(st.columns(widths, gap="xxsmall")[1:], shown, strict=True):
            column.markdown(f":small[Predicted **{plain(name)}**]", text_alignment="center")
        for row, label in enumerate(shown):
            first, *columns = st.columns(widths, gap="xxsmall", vertical_alignment="center")
            first.markdown(f":small[Label **{plain(label)}**]")
            for place, (column, predicted) in enumerate(zip(columns, shown, strict=True)):
                texts, right = matrix.loc[label, predicted], label == predicted
                cell = column.container(key=f"cell-{row}-{place}")
                shade = 0.12 + 0.4 * texts / matrix.loc[label].sum() if texts else 0.06
                colour = "128, 128, 128" if not texts else "0, 158, 115" if right else "230, 60, 40"
                styles.append(f".st-key-cell-{row}-{place} {{ background: rgba({colour}, {shade:.2f}); }}")
                if texts:
                    query = link | {"label": label, "predicted": predicted}
                    words = f"{'✓ ' * right}{texts:,}"
                    cell.page_link("pages/review/page.py", label=words, query_params=query, width="stretch")
                else:
                    cell.text("0", width="stretch", text_alignment="center")
    st.html(f"<style>{''.join(styles)}</style>")


def render_seeds(entry: Entry) -> None:
    if len(entry.seeds) < 2:
        st.info("This run has one seed. Train with three to see whether its answers and words depend on chance.")
        return
    pairs = loaded.of_run(entry, "agreement", agreement.seed_agreement)
    st.markdown(f"**{plain(agreement.agreement_sentence(pairs))}**")
    st.dataframe(agreement.agreement_table(pairs), hide_index=True, width="content")
    st.caption("A seed fixes the luck of one training. Words that every seed selects say more than those of one.")
