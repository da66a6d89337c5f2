"""What can be set about a run. This one class yields the page's form, `--set` and the manifest."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import did_you_mean, listing, quoted, validation_reason

_ONLY_FOR = {
    "selectors": ("mgr",),
    "warmup_epochs": ("dar", "grat"),
    **dict.fromkeys(("guidance_decay", "guidance_weight", "agreement_weight"), ("grat",)),
    **dict.fromkeys(("population", "generations", "loss_limit"), ("genspp",)),
}
_NOT_FOR = {
    **dict.fromkeys(("dropout", "bag_of_words", "sparsity_weight"), ("genspp",)),
    "sample_at_evaluation": ("genspp", "grounded"),
}
MODEL_SETTINGS = ("encoder", "embeddings", "word_encoder")
"""Those that name a model or a file."""
PHRASE_SETTINGS = ("never", "always")
GRU_SETTINGS = (
    *("encoder", "finetune", "encoder_learning_rate", "embeddings", "embedding_size", "hidden_size", "vocabulary_size"),
    *("dropout", "sparsity_weight", "contiguity_weight", "supervision_weight"),
    *("compact", "sample_at_evaluation", "bag_of_words", "eval_x"),
)
"""Those that a model over a word encoder does not have. To set one is to ask for the GRU."""


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    recipe: Literal["workbench", "scratch", "published"] = Field(
        default="workbench",
        title="Recipe",
        description="workbench has our improvements, and by default pretrained word vectors; scratch has them but "
        "learns its words from the corpus, with no download; published is the method as its authors define it.",
    )
    sparsity: float = Field(
        default=0.2,
        gt=0,
        le=1,
        title="Share of words to keep",
        description="The sparsity target, from 0 to 1: at 0.2 the selector aims to keep a fifth of a text.",
    )
    epochs: int = Field(
        default=30,
        ge=1,
        le=10_000,
        title="Maximum epochs",
        description="One epoch is one pass over the training split.",
    )
    patience: int = Field(
        default=3,
        ge=1,
        le=10_000,
        title="Early stopping patience",
        description="Stop after this many epochs with no gain on validation.",
    )
    batch_size: int = Field(default=64, ge=1, le=4096, title="Batch size", description="Texts per training step.")
    learning_rate: float = Field(
        default=0.003, gt=0, le=1, title="Learning rate", description="The step size of the Adam optimizer."
    )
    embedding_size: int = Field(
        default=32, ge=1, le=2048, title="Embedding size", description="The length of each word's learnt vector."
    )
    hidden_size: int = Field(
        default=32,
        ge=1,
        le=2048,
        title="Hidden size",
        description="The size of the GRU's hidden state in each direction.",
    )
    vocabulary_size: int = Field(
        default=20_000,
        ge=3,
        le=500_000,
        title="Vocabulary size",
        description="Rarer words all read as one unknown word.",
    )
    dropout: float = Field(
        default=0.2,
        ge=0,
        lt=1,
        title="Dropout",
        description="The share of activations set to zero in training, against overfitting.",
    )
    sparsity_weight: float = Field(
        default=2.0,
        ge=0,
        le=1000,
        title="Sparsity weight",
        description="The weight of the penalty for keeping another share of the words.",
    )
    contiguity_weight: float = Field(
        default=0.3,
        ge=0,
        le=1000,
        title="Contiguity weight",
        description="Higher favours phrases over scattered words.",
    )
    supervised: bool = Field(
        default=False,
        title="Learn from gold highlights",
        description="The selector is also trained on the gold highlights, on the texts that have them.",
    )
    supervision_weight: float = Field(
        default=5.0, gt=0, le=1000, title="Supervision weight", description="The weight of the loss on gold highlights."
    )
    never: tuple[str, ...] = Field(
        default=(),
        title="Never a reason",
        description="Words or phrases, separated by commas. The model is not shown them, in training or afterwards.",
    )
    always: tuple[str, ...] = Field(
        default=(),
        title="Always a reason",
        description="Words or phrases, separated by commas. They are selected wherever they occur.",
    )
    hide_artefacts: bool = Field(
        default=True,
        title="Hide artefacts",
        description="The phrases that were judged artefacts on the Audit page are never a reason.",
    )
    word_encoder: str = Field(
        default="",
        title="Word encoder",
        description="The Hugging Face model that gives the workbench recipe its word vectors. Chosen by the language.",
    )
    encoder: str = Field(
        default="gru",
        min_length=1,
        title="Encoder",
        description="gru, or a Hugging Face model's name or folder. That is frozen under a GRU unless fine-tuned.",
    )
    finetune: bool = Field(
        default=False, title="Fine-tune the encoder", description="Train the transformer itself. Slow without a GPU."
    )
    encoder_learning_rate: float = Field(
        default=2e-5, gt=0, le=1, title="Encoder learning rate", description="For a fine-tuned transformer."
    )
    embeddings: str = Field(
        default="",
        title="Pretrained word embeddings",
        description="For the GRU: a GloVe or word2vec text file, or a Hugging Face model. Empty: learnt from scratch.",
    )
    compact: bool = Field(
        default=False,
        title="Hide word positions",
        description="Move the selected words together before the predictor reads them.",
    )
    sample_at_evaluation: bool = Field(
        default=False,
        title="Sample words at evaluation",
        description="A trained selector still samples its words, as in training. Each text seeds its own sample.",
    )
    bag_of_words: bool = Field(
        default=True,
        title="Add bag-of-words features",
        description="The predictor also gets the sum of the selected words' embeddings, which ignores their order.",
    )
    selectors: int = Field(default=3, ge=2, le=16, title="Selectors (MGR)", description="How many are trained.")
    warmup_epochs: int = Field(
        default=1,
        ge=0,
        le=1000,
        title="Warm-up epochs (DAR, G-RAT)",
        description="Epochs in which the guiding model is pretrained alone.",
    )
    guidance_decay: float = Field(
        default=1e-4,
        ge=0,
        le=1,
        title="Guidance decay (G-RAT)",
        description="How much of the guidance weight is lost at each step.",
    )
    guidance_weight: float = Field(
        default=1.0,
        ge=0,
        le=1000,
        title="Guidance weight (G-RAT)",
        description="The weight of the loss for departing from the guiding model's attention.",
    )
    agreement_weight: float = Field(
        default=1.0,
        ge=0,
        le=1000,
        title="Agreement weight (G-RAT)",
        description="The weight of the Jensen-Shannon divergence from the guiding model's prediction.",
    )
    population: int = Field(
        default=50, ge=2, le=1000, title="Population size (GenSPP)", description="Selectors in each generation."
    )
    generations: int = Field(
        default=20,
        ge=0,
        le=10_000,
        title="Maximum generations (GenSPP)",
        description="Not counting the random first one.",
    )
    loss_limit: float = Field(
        default=0.1,
        gt=0,
        le=1000,
        title="Loss limit (GenSPP)",
        description="In the published recipe, candidates with a higher loss all tie.",
    )
    class_weights: bool = Field(
        default=True,
        title="Use class weights",
        description="A mistake on a rare class costs more than on a common one.",
    )
    baselines: bool = Field(
        default=True,
        title="Score baselines",
        description="Also score a whole-text classifier and randomly chosen words.",
    )
    eval_x: bool = Field(
        default=False,
        title="Check with EVAL-X",
        description="Also train an independent predictor on randomly masked texts, and score it on the selected words.",
    )
    device: Literal["auto", "cpu", "cuda", "mps"] = Field(
        default="auto", title="Device", description="auto takes an NVIDIA or Apple GPU if there is one."
    )
    executor: Literal["local", "ray"] = Field(
        default="local",
        title="Executor",
        description="local is this computer; ray is the cluster that RAY_ADDRESS names.",
    )

    @field_validator(*PHRASE_SETTINGS, mode="before")
    @classmethod
    def _as_phrases(cls, value: Any) -> Any:
        phrases = re.split(r"[,，、\n]", value) if isinstance(value, str) else value
        if isinstance(phrases, list | tuple) and all(isinstance(phrase, str) for phrase in phrases):
            return tuple(dict.fromkeys(filter(None, (" ".join(phrase.split()) for phrase in phrases))))
        return value

    @property
    def hub_model(self) -> str | None:
        """The Hugging Face model whose tokenizer reads the words, if any."""
        if self.word_encoder:
            return self.word_encoder
        if self.encoder != "gru":
            return self.encoder
        return self.embeddings if self.embeddings and not self.vectors_file else None

    @property
    def vectors_file(self) -> Path | None:
        return Path(self.embeddings) if os.path.isfile(self.embeddings) else None  # noqa: PTH113 - never raises

    def uses(self, name: str, models: Collection[str]) -> bool:
        """Whether the setting `name` has an effect on any of `models`, given the other settings."""
        if self.word_encoder and name in GRU_SETTINGS:
            return False
        if name in _ONLY_FOR:
            return not set(_ONLY_FOR[name]).isdisjoint(models)
        if set(models) <= set(_NOT_FOR.get(name, ())):
            return False
        return {
            "finetune": self.encoder != "gru",
            "encoder_learning_rate": self.finetune,
            "embedding_size": self.encoder == "gru" and not self.embeddings,
            "hidden_size": not self.finetune,
            "dropout": not self.finetune,
            "bag_of_words": self.encoder == "gru",
            "supervision_weight": self.supervised,
        }.get(name, True)

    @property
    def improved(self) -> bool:
        """Whether the recipe is one of ours."""
        return self.recipe != "published"


PUBLISHED = {
    "sparsity": 0.15,
    "patience": 5,
    "batch_size": 32,
    "learning_rate": 0.001,
    "embedding_size": 128,
    "hidden_size": 128,
    "vocabulary_size": 10_000,
    "dropout": 0.0,
    "sparsity_weight": 1.0,
    "contiguity_weight": 2.0,
    "supervision_weight": 1.0,
    "bag_of_words": False,
    "class_weights": False,
    "hide_artefacts": False,
}


class SettingHint(Hint):
    """A setting has no flag of its own. Its name serves for `--set`, a TOML file and Python alike."""

    @property
    def flag(self) -> str:
        return self.option


class SettingError(InputError):
    """A value that a setting cannot take. The message has the name that `--set` and TOML use; a form has the title."""

    def __init__(self, setting: str, problem: str) -> None:
        hint = SettingHint("Choose another value.", setting)
        super().__init__(f"The setting {setting} {problem}", hint, code="invalid-option")
        self.setting, self.problem = setting, problem

    def __reduce__(self) -> tuple[type["SettingError"], tuple[str, str]]:
        return SettingError, (self.setting, self.problem)

    def by_title(self) -> InputError:
        return InputError(f"{quoted(Settings.model_fields[self.setting].title)} {self.problem}", code=self.code)


def parse_stored_settings(values: Mapping[str, Any]) -> Settings:
    """What was stored before a setting existed keeps the behaviour that it had."""
    return parse_settings({"bag_of_words": False, **values})


def parse_settings(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        key = fault["loc"][0]
        if fault["type"] == "extra_forbidden":
            hint, known = did_you_mean(str(key), Settings.model_fields), listing(Settings.model_fields, most=99)
            raise InputError(
                f"There is no setting {quoted(key)}.{hint} The settings are {known}.", code="unknown-setting"
            ) from error
        reason = validation_reason(fault["msg"])
        raise SettingError(str(key), f"cannot be {quoted(fault['input'])}: {reason}.") from error
