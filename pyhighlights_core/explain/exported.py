"""A run's model as one zip file without texts, and that file loaded with no workspace."""

import json
import re
import shutil
import tempfile
import weakref
import zipfile
from functools import partial
from pathlib import Path
from typing import IO, Any

import pandas as pd
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open

from pyhighlights_core.corpus.text import Tokenizer
from pyhighlights_core.errors import InputError
from pyhighlights_core.explain.apply import Texts, answer_texts, answers_of
from pyhighlights_core.explain.predictor import Predictor, is_of_function, predictor_of, require_predictor
from pyhighlights_core.io.archives import unpack
from pyhighlights_core.notes import Note
from pyhighlights_core.runs.archive import INDEX, MODEL_INDEX
from pyhighlights_core.runs.manifest import Manifest
from pyhighlights_core.runs.run import MANIFEST_FILE, Run
from pyhighlights_core.storage import FORMAT, read_json, replacing, write_json
from pyhighlights_core.wording import count, quoted

_WEIGHTS = "model.safetensors"
# What loading a model reads of its run's inputs. The others describe the corpus.
_NEEDED_INPUTS = ("vectors_file", "queries")
_USAGE = """    from pyhighlights_core import load_model

    model = load_model("THIS_FILE.zip")
    answers = model.predict(["A text.", "Another."])  # "predicted" indexes model.classes
"""


class _Index(BaseModel):
    manifest: Manifest
    tokenizer: Tokenizer
    parts: tuple[str, ...]


class ExportedModel:
    """What `load_model` returns.

    Attributes:
        name: That of the run that it came from.
        classes: The class names, which `predicted` indexes.
    """

    def __init__(self, predictor: Predictor, index: _Index) -> None:
        self.name, self.classes = index.manifest.name, index.manifest.classes
        self._predictor, self._index = predictor, index

    def predict(self, texts: Texts, *, words: bool = True) -> pd.DataFrame:
        """Takes and returns what `predict_texts` does."""
        answer = partial(answers_of, self._predictor, tokenizer=self._index.tokenizer, words=words)
        return answer_texts(texts, self._index.parts, answer)

    def __repr__(self) -> str:
        return f"ExportedModel({self.name!r}, classes={self.classes!r})"


def export_model(run: Run, path: str | Path, seed: int | None = None) -> Path:
    """Write a run's model to one zip file, for `load_model`. It holds no texts, but may hold their vocabulary.

    A Hugging Face model that was not trained here is named in the file, and not copied.

    Args:
        run: A training run, a zero-shot run, or a run of a Hugging Face classifier.
        path: The file to write or replace.
        seed: Whose model. By default the first seed that has finished.

    Returns:
        `path`, with `~` expanded.

    Raises:
        InputError: The run has no model to write, or no seed has finished.
    """
    path = Path(path).expanduser()
    with replacing(path) as scratch, scratch.open("wb") as file:
        write_model(run, file, seed)
    return path


def model_file_name(run: Run) -> str:
    return f"{run.id.replace('/', '-')}-model.zip"


def write_model(run: Run, file: IO[bytes], seed: int | None = None) -> None:
    seed = _exported_seed(run, seed)
    manifest, record = run.manifest, run.corpus_record()
    # Field by field, since notes and comments may quote the corpus.
    bare = Manifest(
        **manifest.model_dump(include={"name", "created", "kind", "classes", "model", "settings", "versions"}),
        corpus=None,
        corpus_name="",
        seeds=(seed,),
        inputs={name: value for name, value in manifest.inputs.items() if name in _NEEDED_INPUTS},
    )
    index = _Index(manifest=bare, tokenizer=record.tokenizer, parts=record.parts)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        archive.writestr(MODEL_INDEX, json.dumps({"format": FORMAT, **index.model_dump(mode="json")}, indent=2))
        archive.writestr("README.txt", f"The model of {quoted(manifest.name, 200)}. {contents(run, seed)}\n\n{_USAGE}")
        if run.capabilities.has_model:
            archive.write(run.model_path(seed), _WEIGHTS)


def contents(run: Run, seed: int | None = None) -> Note:
    """What someone should know before they hand the file on."""
    seed = _exported_seed(run, seed)
    if not run.capabilities.has_model:
        text = f"It holds no texts and no weights: it names {quoted(run.manifest.model, 200)}, which must be in reach."
        return Note(text, code="model-named")
    stored, tensors = _description(run.model_path(seed))
    text = "It holds no training texts, but its weights may reveal some of their vocabulary."
    if words := stored.get("vocabulary"):
        text = (
            f"It holds no training texts, but it holds their vocabulary: {count(len(words), 'word')}, with any names."
        )
    elif "ngrams.codes" in tensors:
        text = (
            "It holds no training texts, but it holds their vocabulary: checksums of the words, and of the phrases of "
            "up to three words, that recur in them. Names and numbers can be recovered from those by guessing."
        )
    if stored.get("knowledge"):
        text += " It also holds the knowledge base."
    if run.manifest.settings.get("never") or run.manifest.settings.get("always"):
        text += " It also holds the phrases that are never or always a reason."
    if stored.get("pretrained"):
        text += f" Loading it opens {quoted(stored['pretrained'], 200)}."
    return Note(text, code="model-vocabulary")


def _exported_seed(run: Run, seed: int | None) -> int:
    require_predictor(run)
    if is_of_function(run):
        raise InputError(
            f"The model of {run.id} is the Python object {quoted(run.manifest.model)}, which is never stored.",
            code="model-not-at-hand",
        )
    finished = run.require_finished(() if seed is None else [seed])
    return finished[0] if seed is None else seed


def _description(path: Path) -> tuple[dict[str, Any], list[str]]:
    """With the names of its tensors."""
    try:
        with safe_open(path, "np") as stored:
            return json.loads(stored.metadata()["model"]), stored.keys()
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is missing or damaged.", code="damaged-file") from error


def load_model(path: str | Path) -> ExportedModel:
    """Load a model that was exported alone. It needs no workspace, and nothing in the file is run as code.

    Args:
        path: A file from `export_model` or `highlights archive --model-only`.

    Returns:
        The model. Its `predict(texts)` returns what `predict_texts` does, and `classes` names the answers.

    Raises:
        InputError: The file is missing, damaged, of another kind or of a newer format, or the Hugging Face model that
            it names cannot be loaded.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the spelling.", code="missing-file")
    scratch = Path(tempfile.mkdtemp(prefix="highlights-model-"))
    try:
        index = _unpacked(path, scratch / "file")
        model = ExportedModel(predictor_of(_as_run(index, scratch)), index)
    except InputError as error:
        shutil.rmtree(scratch, ignore_errors=True)
        cause = re.sub(re.escape(str(scratch)) + r"\S*[/\\]", "", error.note.text)
        raise error.with_text(f"{path.name} cannot be loaded. {cause}") from error
    # Kept for as long as the model, since a zero-shot one has its cache there.
    weakref.finalize(model, shutil.rmtree, scratch, ignore_errors=True)
    return model


def _unpacked(path: Path, folder: Path) -> _Index:
    if zipfile.is_zipfile(path):
        unpack(path, folder)
    if not (folder / MODEL_INDEX).is_file():
        what = "a whole run, for import_run" if (folder / INDEX).is_file() else "no exported model, or is cut short"
        raise InputError(f"It is {what}. `highlights archive RUN --model-only` writes a model.", code="foreign-file")
    try:
        return _Index.model_validate(read_json(folder / MODEL_INDEX))
    except ValidationError as error:
        raise InputError(f"Its {MODEL_INDEX} is damaged. Export it again.", code="damaged-file") from error


def _as_run(index: _Index, scratch: Path) -> Run:
    """So that every kind's model is loaded by the code that loads it in a workspace."""
    run = Run(scratch / "runs" / "exported" / "model")
    run.folder.mkdir(parents=True)
    write_json(run.folder / MANIFEST_FILE, index.manifest.model_dump(mode="json") | {"corpus": None})
    for seed in index.manifest.seeds[:1]:
        run.store_seed(seed, None, {}, {})
        if run.capabilities.has_model:
            if not (weights := scratch / "file" / _WEIGHTS).is_file():
                raise InputError(f"It lacks {_WEIGHTS}. Export it again.", code="damaged-file")
            weights.rename(run.model_path(seed))
    return run
