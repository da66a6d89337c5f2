"""A corpus with several labels a text is trained on as one yes-or-no question for each label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyhighlights_core.corpus.corpus import SPLITS, Corpus
from pyhighlights_core.corpus.label_sets import label_matrix, label_names, yes_or_no
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Hint
from pyhighlights_core.prepare.splitter import Splitter
from pyhighlights_core.training.plan import Plan, plan_training
from pyhighlights_core.wording import listing, quoted

ALL = "all"


class LabelQuestions:
    """All labels are asked on the same splits, which are cut here if the corpus lacks one."""

    def __init__(self, corpus: Corpus) -> None:
        if not corpus.multi_label:
            raise InputError(
                f"Each text of {quoted(corpus.name)} has one label, so one run learns all its classes.",
                Hint("Name no label.", "for_label"),
                code="conflicting-options",
            )
        is_split = all(corpus.sizes.get(split) for split in SPLITS)
        self.corpus = corpus if is_split else Splitter().apply(corpus)
        self._notes = () if is_split else self.corpus.receipt.steps[-1].notes
        train = self.corpus.splits["train"]["label"].to_numpy()
        texts = np.asarray(label_matrix(self.corpus, train).sum(axis=0))
        names, labelled = label_names(self.corpus), np.count_nonzero(train >= 0)
        self.texts = {names[at]: int(texts[at]) for at in np.argsort(-texts, kind="stable") if 0 < texts[at] < labelled}
        """The training texts that have each label which can be learnt, the commonest first."""
        self._plan: Plan | None = None

    def chosen(self, labels: Sequence[str]) -> list[str]:
        """In the corpus's own spelling."""
        spelt = {name.casefold(): name for name in self.texts} | {name: name for name in self.texts}
        found = [spelt.get(label.strip()) or spelt.get(label.strip().casefold()) for label in labels]
        if list(labels) == [ALL] and not found[0] and self.texts:
            return list(self.texts)
        if labels and all(found):
            return list(dict.fromkeys(filter(None, found)))
        problem = f"A text of {quoted(self.corpus.name)} may have several labels, and a run learns one, as yes or no."
        if labels:
            problem = f"No training text has the label {quoted(labels[found.index(None)])}, or all have it."
        choices = listing(map(quoted, self.texts), 30, "or")
        raise InputError(
            problem,
            Hint(f"Choose one or more of {choices}, or {ALL}.", "for_label"),
            code="unknown-class" if labels else "several-labels",
        )

    def plan(self, label: str) -> Plan:
        """Leaks and defaults do not depend on the label, so the corpus is looked at once."""
        asked = yes_or_no(self.corpus, label)
        self._plan = self._plan or plan_training(asked)
        return replace(self._plan, corpus=asked, notes=(*self._notes, *self._plan.notes))

    def record(self, label: str) -> dict[str, str]:
        """For a manifest's inputs, by which Results puts the runs of all labels in one table."""
        return {"label": label, "of": self.corpus.fingerprint, "corpus_name": self.corpus.name}
