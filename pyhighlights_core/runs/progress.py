"""How far a run has come, read off its events."""

import statistics
from dataclasses import dataclass

import pandas as pd

from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count

# Until a seed has finished, nothing says when early stopping will come. On real corpora it is about here.
_USUAL_EPOCHS = 12


@dataclass(frozen=True)
class Progress:
    share: float
    sentence: str


def curves(run: Run) -> pd.DataFrame:
    """One row per seed and epoch: both losses, and the scores on validation."""
    return pd.DataFrame(
        {key: event[key] for key in ("seed", "epoch", "best_epoch", "train_loss", "val_loss")} | event["val"]
        for event in run.events()
        if event["event"] == "epoch"
    )


def progress(run: Run) -> Progress:
    """For a run that is queued or running. The time left is an estimate, since training stops when it stops gaining."""
    events = run.events()
    if run.cancel_requested:
        return Progress(0.0, "Stopping…")
    if not (begun := [event for event in events if event["event"] == "seed"]):
        started = any(event["event"] == "started" for event in events)
        return Progress(0.0, "Reading the corpus…" if started else "Waiting for its turn…")

    seed, limit = begun[-1]["seed"], run.manifest.settings["epochs"]
    last_epochs = {event["seed"]: event for event in events if event["event"] == "epoch"}
    current = last_epochs.pop(seed, {"epoch": 0, "epochs_left": 0})
    earlier = [event["epoch"] for event in last_epochs.values()]
    steps = [event["epochs_done"] for event in events if event["event"] == "step" and event["seed"] == seed]
    in_seed = max(current["epoch"], *steps[-1:], 0)

    usual = min(limit, statistics.fmean(earlier) if earlier else _USUAL_EPOCHS)
    stopped = current["epoch"] and not current["epochs_left"]
    expected = in_seed if stopped else max(usual, current["epoch"] + current["epochs_left"])
    done = sum(earlier) + in_seed
    left = max(0, expected - in_seed) + (len(run.seeds) - len(begun)) * (usual if earlier else expected)

    doing = "scoring" if stopped else f"epoch {current['epoch'] + 1}"
    where = f"Seed {len(begun)} of {len(run.seeds)}, {doing}" if len(run.seeds) > 1 else doing.capitalize()
    share = done / (done + left) if done else 0.0
    # Timed from the first report on: the step before it also loads libraries.
    reports = [event for event in events if event["event"] == "step" and event["seed"] == begun[0]["seed"]]
    timed = done - reports[0]["epochs_done"] if len(reports) > 2 or (reports and earlier) else 0
    if timed <= 0:
        return Progress(share, where)
    seconds_left = left * (events[-1]["time"] - reports[0]["time"]) / timed
    return Progress(share, f"{where} · about {_duration(seconds_left)} left")


def _duration(seconds: float) -> str:
    if seconds < 58:
        return count(max(5, 5 * round(seconds / 5)), "second")
    return count(round(seconds / 60), "minute") if seconds < 5400 else f"{seconds / 3600:.1f} hours"
