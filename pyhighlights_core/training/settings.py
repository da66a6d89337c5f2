"""What can be set about a run. This one class yields the page's form, `--set` and the manifest."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import listing, quoted

MODELS = {"fr": "FR: one GRU encoder both selects the words and reads them."}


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
        default=5,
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
        default=64, ge=1, le=2048, title="Embedding size", description="Numbers learnt per word."
    )
    hidden_size: int = Field(
        default=64, ge=1, le=2048, title="Hidden size", description="The GRU's size in each direction."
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

    @property
    def improved(self) -> bool:
        return self.recipe == "workbench"


PUBLISHED = {
    "sparsity": 0.15,
    "batch_size": 32,
    "learning_rate": 0.001,
    "embedding_size": 128,
    "hidden_size": 128,
    "vocabulary_size": 10_000,
    "dropout": 0.0,
    "sparsity_weight": 1.0,
    "contiguity_weight": 2.0,
    "class_weights": False,
}


def parse_settings(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        key = fault["loc"][0]
        if fault["type"] == "extra_forbidden":
            known = listing(Settings.model_fields, most=99)
            raise InputError(f"There is no setting {quoted(key)}. The settings are {known}.") from error
        reason = fault["msg"].replace("Input should", "it should")
        raise InputError(f"The setting {key} cannot be {quoted(fault['input'])}: {reason}.") from error
