"""The splitter's CPU time and balance on generated rows, beside scikit-learn's StratifiedGroupKFold."""

import time

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from pyhighlights_core.prepare.splitter import Splitter

CLASSES = 77
# scikit-learn loops over the groups in Python, so it is left out where that takes minutes.
MOST_PEER_GROUPS = 10_000


def generated(rows: int, groups: int) -> pd.DataFrame:
    chance = np.random.RandomState(0)
    group = (chance.random_sample(rows) ** 2 * groups).astype(int)
    label = np.where(chance.random_sample(rows) < 0.3, group % CLASSES, chance.randint(CLASSES, size=rows))
    texts = [f"a generated text of about a dozen words, with the number {row}" for row in range(rows)]
    return pd.DataFrame({"text": texts, "label": label, "group": group.astype(str)})


def report(name: str, started: float, test: pd.DataFrame, frame: pd.DataFrame) -> None:
    seconds = time.process_time() - started
    shares = np.bincount(test["label"], minlength=CLASSES) / np.bincount(frame["label"])
    balance = f"test {len(test) / len(frame):.1%}, by class {shares.min():.1%} to {shares.max():.1%}"
    print(f"  {name:22} {seconds:5.1f} s  {balance}")


def main() -> None:
    for rows, groups in ((100_000, 50), (100_000, 10_000), (1_000_000, 100_000)):
        frame = generated(rows, groups)
        print(f"{rows:,} rows, {groups:,} groups")
        started = time.process_time()
        report("Splitter", started, Splitter(group="group").process({"train": frame})["test"], frame)
        if groups <= MOST_PEER_GROUPS:
            started = time.process_time()
            _, test = next(StratifiedGroupKFold(10).split(frame, frame["label"], frame["group"]))
            report("StratifiedGroupKFold", started, frame.iloc[test], frame)


if __name__ == "__main__":
    main()
