"""The prediction tasks that folktables defines on the American Community Survey."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.risk.task import Column, RiskTask
from pyhighlights_core.extras import require
from pyhighlights_core.notes import Hint
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import listing, quoted

QUESTIONS = {
    "ACSIncome": "Is this person's yearly income above $50,000?",
    "ACSEmployment": "Is this person employed and at work, as a civilian?",
    "ACSPublicCoverage": "Does this person have public health insurance?",
    "ACSMobility": "Did this person live at the same address one year ago?",
    "ACSTravelTime": "Does this person travel more than 20 minutes to work?",
    "ACSHealthInsurance": "Did this person buy health insurance directly from an insurer?",
    "ACSIncomePovertyRatio": "Is this person's family income below 250% of the poverty line?",
}
# Earlier years have no machine-readable dictionary, and later ones rename columns that the tasks use.
YEARS = (2018, 2017)
_HORIZON = "1-Year"


def acs_task(
    name: str,
    states: Sequence[str] = (),
    year: int = YEARS[0],
    folder: str | Path | None = None,
    workspace: Workspace | None = None,
) -> tuple[pd.DataFrame, RiskTask]:
    """A folktables prediction task on the American Community Survey.

    Args:
        name: Such as "ACSIncome".
        states: Postal codes. With `folder`, by default all the states that it holds.
        year: 2018 or 2017.
        folder: A local copy of the survey. Without one, the states are downloaded once.
        workspace: Where downloads are kept. By default the usual workspace.

    Returns:
        The table and its task, for `plan_risk`.

    Raises:
        InputError: The task, year or a state is unknown, the survey's files cannot be had, or folktables is missing.
    """
    require("An ACS task", "folktables")
    import folktables

    if name not in QUESTIONS:
        raise InputError(
            f"There is no ACS task {quoted(name)}. Choose {listing(QUESTIONS, 20, 'or')}.", code="invalid-option"
        )
    if year not in YEARS:
        raise InputError(
            f"The ACS tasks are defined on the survey of {listing(YEARS, last='or')}, not {year}.",
            Hint("Choose one of those.", "year"),
            code="invalid-option",
        )
    states = list(dict.fromkeys(state.strip().upper() for state in states))
    if unknown := [state for state in states if state not in folktables.state_list]:
        raise InputError(
            f"There is no state {quoted(unknown[0])}.",
            Hint("Give postal codes, such as CA or NY.", "states"),
            code="invalid-option",
        )
    root = Path(folder).expanduser() if folder else (workspace or Workspace()).root / "downloads" / "acs"
    files = root / str(year) / _HORIZON
    if folder:
        states = _local_states(files, states, year)
    elif not states:
        raise InputError(
            "No state is named.",
            Hint("Name the states to download.", "states", "CA,NY"),
            Hint("Or name a folder with a local copy.", "acs_folder"),
            code="missing-option",
        )
    survey, problem = folktables.ACSDataSource(year, _HORIZON, "person", str(root)), getattr(folktables, name)
    try:
        # folktables prints its progress, and standard output may be a JSON document.
        with redirect_stdout(sys.stderr):
            parts = [_cases(problem, survey.get_data([state], download=not folder)) for state in states]
            survey.get_definitions(download=not folder)
        # Read again, since folktables takes the names "None" and "N/A" for missing ones.
        dictionary = pd.read_csv(files / "definition.csv", header=None, names=range(7), dtype=str, na_filter=False)
        columns = {title: _column(dictionary[dictionary[1] == title]) for title in [*problem.features, problem.group]}
    except (OSError, ValueError, LookupError, StopIteration) as error:
        advice = "Replace them" if folder else "Check that census.gov is within reach and delete them, or use a copy"
        raise InputError(
            f"The survey's files in {files} are missing or incomplete ({error!r}). {advice}.",
            code="dataset-unavailable",
        ) from error
    task = RiskTask(
        name=name,
        description=f"Each case is a person who answered the American Community Survey in {year}.",
        question=QUESTIONS[name],
        target="outcome",
        features=tuple(problem.features),
        sensitive=problem.group,
        columns=columns,
    )
    return pd.concat(parts, ignore_index=True), task


def _local_states(files: Path, wanted: list[str], year: int) -> list[str]:
    from folktables.load_acs import initialize_and_download, state_list

    present = []
    for state in state_list:
        with suppress(FileNotFoundError):
            initialize_and_download(str(files), state, year, _HORIZON, "person", download=False)
            present.append(state)
    lacking = [state for state in wanted if state not in present] or ([] if present else ["any state"])
    if lacking or not (files / "definition.csv").is_file():
        raise InputError(
            f"{files} lacks {f'the file of {listing(lacking)}' if lacking else 'definition.csv'}. A local copy holds "
            "each state's psam_pNN.csv there, and the Census Bureau's PUMS data dictionary as definition.csv.",
            code="missing-file",
        )
    return wanted or present


def _cases(problem: Any, survey: pd.DataFrame) -> pd.DataFrame:
    # folktables turns empty answers into 0. So it only picks the rows, whose numbers are passed as the group.
    _, outcomes, kept = problem.df_to_numpy(survey.assign(**{problem.group: survey.index}))
    return survey.loc[kept, list(dict.fromkeys([*problem.features, problem.group]))].assign(
        outcome=outcomes.astype(int)
    )


def _column(entries: pd.DataFrame) -> Column:
    """From the dictionary's lines: NAME, column, type, width, meaning; and VAL, column, type, width, from, to, name."""
    meaning = str(entries.loc[entries[0] == "NAME", 4].iloc[0])
    single = entries[(entries[0] == "VAL") & (entries[4] == entries[5])]
    # An empty cell is written as a row of b's.
    values = {str(code).strip("b"): str(name) for code, name in zip(single[4], single[6], strict=True)}
    return Column(description=meaning[0].lower() + meaning[1:] if meaning[1:2].islower() else meaning, values=values)
