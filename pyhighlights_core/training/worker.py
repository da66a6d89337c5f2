"""The process that carries out one run. It outlives the page or the command that started it."""

import sys
import time
import traceback
from pathlib import Path

from filelock import FileLock

from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.workspace import Workspace

_SECONDS_BETWEEN_LOOKS = 0.5


def work(run: Run) -> None:
    workspace = Workspace(run.workspace_root)
    with run.worker_lock():
        run.log("queued")
        try:
            finished = _wait_for_turn(run, workspace) and _train(run, workspace)
            run.log("finished" if finished else "cancelled")
        except (InputError, OSError) as error:
            run.log("failed", cause=str(error))
        except Exception as error:
            traceback.print_exc()
            cause = f"Training stopped on {type(error).__name__}: {error}. Details are in {run.folder / 'worker.log'}."
            run.log("failed", cause=cause)


def _wait_for_turn(run: Run, workspace: Workspace) -> bool:
    """Wait for the runs that were started earlier. False if this one was cancelled meanwhile."""
    ahead = [other for other in workspace.runs() if other.is_active and other.manifest.created < run.manifest.created]
    while any(other.is_active for other in ahead) and not run.cancel_requested:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    return not run.cancel_requested


def _train(run: Run, workspace: Workspace) -> bool:
    # Two runs started in the same instant may not have seen each other.
    with FileLock(workspace.root / "queue.lock"):
        run.log("started")
        # Only now: a waiting worker should not hold torch in memory.
        import torch

        from pyhighlights_core.training.experiment import Cancelled, Experiment

        # A GRU's steps are too small to share out, and threads that wait on a busy core slow it many times over.
        # One thread also makes a seed's result independent of the number of cores.
        torch.set_num_threads(1)
        # Gradients fade to almost nothing along a long text, and a CPU is very slow on such numbers.
        torch.set_flush_denormal(True)
        experiment = Experiment(run)
        try:
            for seed in run.seeds:
                experiment.train_seed(seed)
        except Cancelled:
            return False
    return True


if __name__ == "__main__":
    work(Run(Path(sys.argv[1])))
