"""Changes to a text's set of labels, which may give a set that no text had before."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.label_sets import label_names, labels_in, set_name
from pyhighlights_core.corpus.votes import HighlightRule


def possible_classes(corpus: Corpus) -> Callable[[str], bool]:
    """Tells whether a row may be given a name: "" for no label, a class, or any set of the corpus's labels."""
    classes, labels = {"", *corpus.classes}, set(label_names(corpus))

    @cache
    def is_possible(name: str) -> bool:
        if name in classes or not corpus.multi_label:
            return name in classes
        return "\n" not in name and labels.issuperset(labels_in(name)) and name == set_name(labels_in(name))

    return is_possible


def renamed_set(name: str, mapping: Mapping[str, str | None]) -> str:
    """None drops a label."""
    return set_name(filter(None, (mapping.get(label, label) for label in labels_in(name))))


def merged_set(names: Sequence[str], rule: HighlightRule) -> str:
    """The labels that most, any or all of the sets have."""
    least = {"majority": len(names) // 2 + 1, "union": 1, "intersection": len(names)}[rule]
    times = Counter(label for name in names for label in labels_in(name))
    return set_name(label for label in times if times[label] >= least)


def set_difference(old: str, new: str) -> tuple[list[str], list[str]]:
    """The labels that were added, and those that were removed."""
    before, after = (labels_in(name) if name else () for name in (old, new))
    return [label for label in after if label not in before], [label for label in before if label not in after]


def changed_set(name: str, add: Collection[str] = (), remove: Collection[str] = ()) -> str:
    """An unlabelled text, "", stays so unless it gains a label."""
    if not (name or add):
        return name
    return set_name({*(labels_in(name) if name else ()), *add}.difference(remove))
