"""A run as one HTML file that opens offline."""

import time
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.personal_data import NOT_FOUND
from pyhighlights_core.audit.report import masking_environment
from pyhighlights_core.corpus.prediction import each_prediction
from pyhighlights_core.explain.probes.markup import example_html
from pyhighlights_core.figures import highlights, prediction
from pyhighlights_core.report.facts import Facts
from pyhighlights_core.report.masking import RunMask
from pyhighlights_core.results import slices, summary
from pyhighlights_core.results.columns import metric_help
from pyhighlights_core.review.verdicts import VERDICTS
from pyhighlights_core.runs.run import Run
from pyhighlights_core.version import __version__
from pyhighlights_core.wording import count, split_name

_MOST_SLICES = 20


def run_report(run: Run, *, seed: int | None = None, masked: bool = True) -> str:
    """Render a run as one HTML page that opens offline, for whoever signs the model off. It quotes texts.

    It has the audit's verdict on the data and its fixes, scores beside baselines, weak slices, the stored probes,
    the reviewers' verdicts, examples, and what was not checked.

    Args:
        run: A run that predicts classes.
        seed: Whose answers are sliced and shown. By default the first finished one's.
        masked: Put placeholders for e-mail addresses and phone, card and account numbers. Names are not found.

    Returns:
        The page. It has no script, and loads nothing.

    Raises:
        InputError: If the run is damaged, has no finished seed, or predicts no classes.
    """
    return render_report(run, seed, masked)


def render_report(run: Run, seed: int | None, masked: bool, audit: Audit | None = None) -> str:
    """For a caller that may have audited the run's corpus already."""
    facts = Facts.of(run, seed, audit)
    mask = RunMask(facts, masked)
    if scan := facts.audit.shortcuts:
        facts = facts.quoting(mask.mask.shortcuts(scan, facts.audit.marks))
    found = None if facts.slices is None else mask.slices(facts.slices)
    probes = list(map(mask.probe, facts.probes))
    environment = masking_environment(Path(__file__).parent, mask.text)
    # These two escape users' text themselves, and so get it masked.
    environment.filters |= {
        "probed": lambda example: Markup(example_html(example)),
        "cards": lambda rows: Markup(_cards(facts, rows, mask)),
    }
    files, entry = list(facts.corpus.provenance.source.files)[:1], facts.entry
    return environment.get_template("report.html.jinja").render(
        facts=facts,
        # They are cut out of a file's name, which may be an address.
        name=mask.mask.phrase(run.manifest.name, files),
        corpus_name=mask.mask.phrase(run.manifest.corpus_name, files),
        answers=facts.answers(found, probes),
        scores=summary.score_table(run),
        details=summary.detail_table(run),
        terms=metric_help([*(name for name in summary.METRICS if entry.mean(name) is not None), *entry.baselines]),
        slices=None if found is None else slices.slices_table(slices.worth_showing(found, _MOST_SLICES)),
        weak=0 if found is None else int(found["significant"].sum()),
        slice_method=slices.METHOD,
        probes=probes,
        verdicts=VERDICTS,
        count=count,
        split=split_name(entry.split),
        masked=masked,
        not_found=NOT_FOUND,
        style=Markup(highlights.STYLE),
        started=time.strftime("%Y-%m-%d", time.localtime(run.manifest.created)),
        today=time.strftime("%Y-%m-%d"),
        fingerprint=Markup.escape(run.corpus_fingerprint),
        version=__version__,
    )


def _cards(facts: Facts, rows: pd.DataFrame, mask: RunMask) -> str:
    """As Review draws them."""
    corpus, can, cards = facts.corpus, facts.run.capabilities, []
    classes, parts = (list(map(mask.text, names)) for names in (corpus.classes, corpus.parts))
    shown = list(each_prediction(rows))
    for row in shown:
        name = mask.text(corpus.provenance.name(facts.entry.split, row.sample_id))
        side = prediction.Shown(row, classes, name, parts, can.has_signed_scores)
        text, spans = mask.marked(row.sample_id, row.text, prediction.word_spans(side))
        scrolling = ' class="hw-long" tabindex="0"' * (len(row.tokens) >= prediction.LONG)
        words = highlights.highlighted_html(text, spans, parts=parts)
        head = f'<div class="hw-facts">{prediction.facts_html(side)}</div>'
        cards.append(f'<div class="hw-card">{head}<div{scrolling}>{words}</div></div>')
    return "".join(cards) + (prediction.legend(shown, can.has_model, can.has_signed_scores) if facts.has_words else "")
