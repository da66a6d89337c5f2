from pyhighlights_core.runs.run import Cancelled
from pyhighlights_core.training.grid import Grid
from pyhighlights_core.training.job import execute_run
from pyhighlights_core.training.launch import plan_manifests
from pyhighlights_core.training.plan import plan_training
from tests.helpers import corpus_of

QUICK = {"epochs": 3, "hidden_size": 8, "embedding_size": 8, "batch_size": 16, "population": 6, "generations": 3}


def reviews(**more):
    """Generated: the fourth word gives the class. Half the texts have it highlighted."""
    rows = [
        (
            f"the {thing} was {word} on day {day}",
            label,
            {"highlights": [0, 0, 0, 1, 0, 0, 0] if day % 2 else None, "why": why},
        )
        for word, label, why in (("great", "pos", ""), ("awful", "neg", "0"), ("dirty", "neg", "0, 1"))
        for thing in ("room", "food")
        for day in range(10)
    ]
    return corpus_of(train=[*rows, ("", "pos"), ("nobody read this", None)], **more)


def queued(workspace, corpus=None, model="fr", seeds=(0,), knowledge=None, links=None, **settings):
    """A run that no worker has been started for."""
    plan = plan_training(corpus or reviews())
    (manifest,) = plan_manifests(plan, Grid([model], seeds, {**QUICK, **settings}, None, knowledge, links))
    workspace.store(plan.corpus)
    return workspace.create_run(manifest)


def trained(workspace, *arguments, **settings):
    """Trained in this process."""
    run = queued(workspace, *arguments, **settings)
    execute_run(run)
    run.end("finished")
    return run


def stop_after(run, monkeypatch, writes):
    """Train until that many checkpoints or models have been written."""
    from pyhighlights_core.training import job

    write, left = job._write, iter(range(writes - 1))

    def counted(path, data):
        write(path, data)
        if next(left, None) is None:
            raise Cancelled

    with monkeypatch.context() as patch:
        patch.setattr(job, "_write", counted)
        try:
            execute_run(run)
        except Cancelled:
            return
    raise AssertionError("it finished first")
