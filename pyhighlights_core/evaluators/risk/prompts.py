"""Rows as the words that a model reads."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyhighlights_core.evaluators.risk.cells import match_key
from pyhighlights_core.evaluators.risk.settings import RiskSettings
from pyhighlights_core.evaluators.risk.task import Column, RiskTask

FEATURE = "feature:"
"""What sets a task's columns apart from ours in a plan's rows."""
LETTERS = ("A", "B")
CASE_OPENING = "Information:"
NUMBER_OPENING = "0."


class Prompt(NamedTuple):
    system: str
    user: str
    opening: str
    """The first words of the answer, which the model goes on from."""

    @property
    def messages(self) -> list[dict[str, str]]:
        turns = {"system": self.system, "user": self.user}
        return [{"role": role, "content": content} for role, content in turns.items() if content]

    @property
    def plain(self) -> str:
        """Without a chat template."""
        return "\n\n".join(filter(None, [self.system, f"{self.user}\n{self.opening}"]))


def value_names(cells: pd.Series, column: Column, empty: str) -> pd.Series:
    said = {"": empty} | {match_key(value): name for value, name in column.values.items()}
    return cells.map({cell: said.get(match_key(cell), cell) for cell in cells.unique()})


@dataclass(frozen=True)
class PromptBuilder:
    task: RiskTask
    settings: RiskSettings
    rows: pd.DataFrame
    """A plan's rows."""

    def prompts(self, row: int) -> list[Prompt]:
        """For multiple choice, yes is A in the first and B in the second."""
        settings = self.settings
        # What rows have in common comes first and the answers' order last, so that a model reads each part once.
        examples = [self._example(other, swapped=bool(place % 2)) for place, other in enumerate(self.examples(row))]
        start = "\n\n".join(filter(None, [self.task.description, *examples, self._cases[row]]))
        orders = (False, True) if settings.method == "choice" and settings.both_orders else (False,)
        opening = {"choice": "Answer:", "numeric": f"Probability: {NUMBER_OPENING}", "reasoning": "Reasoning:"}
        # A chat endpoint takes no opening, and in a chat one would keep a model from its thinking block.
        unaided = settings.uses_chat and (settings.endpoint or settings.method == "reasoning")
        return [
            Prompt(
                settings.system_prompt, f"{start}\n{self._ask(swapped)}", "" if unaided else opening[settings.method]
            )
            for swapped in orders
        ]

    def examples(self, row: int) -> list[int]:
        """Training rows that are not asked about themselves. The same on every call, so a run can resume."""
        shots = self.settings.shots
        if not shots:
            return []
        generator = np.random.default_rng([self.settings.seed, 0 if self.settings.reuse_shots else row + 1])
        if not self.settings.balance_shots:
            return generator.choice(self._pools["any"], shots, replace=False).tolist()
        yes = (shots + int(generator.integers(2))) // 2
        drawn = [generator.choice(self._pools[pool], size, False) for pool, size in (("yes", yes), ("no", shots - yes))]
        return generator.permutation(np.concatenate(drawn)).tolist()

    @cached_property
    def _pools(self) -> Mapping[str, np.ndarray]:
        labels = self.rows.loc[(self.rows["split"] == "train") & ~self.rows["asked"], "label"]
        pools = {"any": labels, "yes": labels[labels == 1], "no": labels[labels == 0]}
        return {name: pool.index.to_numpy() for name, pool in pools.items()}

    @cached_property
    def _cases(self) -> Mapping[int, str]:
        rows = self.rows if self.settings.shots else self.rows[self.rows["asked"]]
        cases = pd.Series(f"{CASE_OPENING}\n", rows.index)
        for title in self.task.features:
            column = self.task.columns.get(title, Column())
            values = value_names(rows[FEATURE + title], column, "not given")
            stops = np.where(values.str.endswith((".", "!", "?")), "\n", ".\n")
            cases += f"- The {column.description or title.replace('_', ' ')} is: " + values + stops
        return (cases + f"Question: {self.task.question}").to_dict()

    def _ask(self, swapped: bool) -> str:
        if self.settings.method == "choice":
            hint = "\nAnswer with the letter alone." if self.settings.uses_chat else ""
            return self._options(swapped) + hint
        chance = f'the probability that the answer is "{self.task.yes}"'
        if self.settings.method == "numeric":
            return f"Give {chance}, as one number between 0 and 1."
        return f'Reason step by step. Then end with {chance}, on a line of the form "Probability: X%".'

    def _options(self, swapped: bool) -> str:
        answers = (self.task.no, self.task.yes) if swapped else (self.task.yes, self.task.no)
        return "\n".join(f"{letter}. {answer}" for letter, answer in zip(LETTERS, answers, strict=True))

    def _example(self, row: int, swapped: bool) -> str:
        yes = bool(self.rows.loc[row, "label"])
        if self.settings.method != "choice":
            return f"{self._cases[row]}\nAnswer: {self.task.yes if yes else self.task.no}"
        return f"{self._cases[row]}\n{self._options(swapped)}\nAnswer: {LETTERS[yes == swapped]}"
