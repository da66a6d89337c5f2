"""Retrieval: the form that starts a search, and one search with its scores."""

from pages.evaluate import layout
from pages.evaluate.retrieval import form, results
from pages.widgets.new_run import new_run


def render() -> None:
    runs = layout.runs_of("retrieval")
    with new_run(runs):
        form.render(runs)
    if not runs:
        return
    run = layout.choose_run(runs, form.RUN)
    if run.state == "finished":
        results.render(run)
    else:
        layout.show_unfinished(run)
