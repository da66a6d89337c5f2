"""What can be set about a run. This one class yields the page's form, `--set` and the manifest."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import did_you_mean, listing, quoted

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


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    recipe: Literal["workbench", "published"] = Field(
        default="workbench",
        title="Recipe",
        description="workbench has our improvements; published is the method's own form.",
    )
    sparsity: float = Field(
        default=0.2,
        gt=0,
        le=1,
        title="Share of words to keep",
        description="From 0 to 1: at 0.2 the selector aims to mark a fifth of a text.",
    )
    epochs: int = Field(
        default=30,
        ge=1,
        le=10_000,
        title="Epochs, at most",
        description="One epoch is one pass over the training split.",
    )
    patience: int = Field(
        default=3,
        ge=1,
        le=10_000,
        title="Patience",
        description="Stop after this many epochs with no gain on validation.",
    )
    batch_size: int = Field(default=64, ge=1, le=4096, title="Batch size", description="Texts per learning step.")
    learning_rate: float = Field(
        default=0.003, gt=0, le=1, title="Learning rate", description="The size of Adam's steps."
    )
    embedding_size: int = Field(
        default=32, ge=1, le=2048, title="Embedding size", description="Numbers learnt per word."
    )
    hidden_size: int = Field(
        default=32, ge=1, le=2048, title="Hidden size", description="The GRU's size in each direction."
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
        description="The share of signals muted in training, against rote learning.",
    )
    sparsity_weight: float = Field(
        default=2.0,
        ge=0,
        le=1000,
        title="Sparsity weight",
        description="How hard the share of words to keep is enforced.",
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
        title="Learn from the gold words",
        description="The selector is also taught the marked words, on the texts that have them.",
    )
    supervision_weight: float = Field(
        default=5.0, gt=0, le=1000, title="Supervision weight", description="How much the gold words count."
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
        default=2e-5, gt=0, le=1, title="Encoder's learning rate", description="For a fine-tuned transformer."
    )
    embeddings: str = Field(
        default="",
        title="Word vectors",
        description="For the GRU: a GloVe or word2vec text file, or a Hugging Face model. Empty: learnt from scratch.",
    )
    compact: bool = Field(
        default=False,
        title="Hide the words' positions",
        description="Move the selected words together before the predictor reads them.",
    )
    sample_at_evaluation: bool = Field(
        default=False,
        title="Draw the words by chance",
        description="A trained selector still draws its words, as in training. Each text seeds its own draw.",
    )
    bag_of_words: bool = Field(
        default=True,
        title="Also add up the words",
        description="The predictor gets the sum of the selected words' vectors beside the GRU's states.",
    )
    selectors: int = Field(default=3, ge=2, le=16, title="Selectors (MGR)", description="How many are trained.")
    warmup_epochs: int = Field(
        default=1,
        ge=0,
        le=1000,
        title="Warm-up epochs (DAR, G-RAT)",
        description="Epochs in which the guiding model learns alone.",
    )
    guidance_decay: float = Field(
        default=1e-4,
        ge=0,
        le=1,
        title="Guidance decay (G-RAT)",
        description="How much of the attention's weight is lost at each step.",
    )
    guidance_weight: float = Field(
        default=1.0, ge=0, le=1000, title="Guidance weight (G-RAT)", description="How much the attention counts."
    )
    agreement_weight: float = Field(
        default=1.0,
        ge=0,
        le=1000,
        title="Agreement weight (G-RAT)",
        description="How much it counts that the answer is the guiding model's.",
    )
    population: int = Field(
        default=50, ge=2, le=1000, title="Population (GenSPP)", description="Selectors in each generation."
    )
    generations: int = Field(
        default=20, ge=0, le=10_000, title="Generations (GenSPP)", description="At most, after the random first one."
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
        title="Weigh rare classes up",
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
        description="Also train an independent reader on random words, and see whether the selected ones convince it.",
    )
    device: Literal["auto", "cpu", "cuda", "mps"] = Field(
        default="auto", title="Device", description="auto takes an NVIDIA or Apple GPU if there is one."
    )
    executor: Literal["local", "ray"] = Field(
        default="local", title="Run on", description="This computer, or the Ray cluster that RAY_ADDRESS names."
    )

    @property
    def hub_model(self) -> str | None:
        """The Hugging Face model whose tokenizer reads the words, if any."""
        if self.encoder != "gru":
            return self.encoder
        return self.embeddings if self.embeddings and not self.vectors_file else None

    @property
    def vectors_file(self) -> Path | None:
        return Path(self.embeddings) if os.path.isfile(self.embeddings) else None  # noqa: PTH113 - never raises

    def uses(self, name: str, models: Collection[str]) -> bool:
        """Whether the setting `name` has a bearing on any of `models`, given the other settings."""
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
        return self.recipe == "workbench"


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
}


class SettingError(InputError):
    """A value that a setting cannot take. The message has the name that `--set` and TOML use; a form has the title."""

    def __init__(self, setting: str, problem: str) -> None:
        super().__init__(setting, problem)
        self.setting, self.problem = setting, problem

    def __str__(self) -> str:
        return f"The setting {self.setting} {self.problem}"

    def by_title(self) -> InputError:
        return InputError(f"{quoted(Settings.model_fields[self.setting].title)} {self.problem}")


def stored_settings(values: Mapping[str, Any]) -> Settings:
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
            raise InputError(f"There is no setting {quoted(key)}.{hint} The settings are {known}.") from error
        reason = fault["msg"].replace("Input should", "it should")
        raise SettingError(str(key), f"cannot be {quoted(fault['input'])}: {reason}.") from error
