"""This module chooses the statistical model that judges names, and asks it.

The default is a DistilBERT that was trained to find names. spaCy's recogniser stands in where that cannot be had.
"""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from dealgraph.ingest.text import spacy_model
from dealgraph.ingest.text.spans import Judgement, Passage
from dealgraph.runtime import parallel
from dealgraph.runtime.model_files import model_files

SETTING = "DEALGRAPH_NAME_MODEL"
DEFAULT = "dslim/distilbert-NER"
SPACY = "spacy"
FILES = ("config.json", "tokenizer.json", "model.safetensors")


def wanted() -> str:
    """Return the name of the model that the user has chosen, or the default."""
    return os.environ.get(SETTING, "").strip() or DEFAULT


def usable() -> str:
    """Return the wanted model if it can run and its files are here or can be downloaded now, and otherwise `SPACY`."""
    name = wanted()
    return name if name != SPACY and find_spec("torch") and model_files(name, FILES, SETTING) else SPACY


def is_on_this_machine() -> bool:
    """Return whether the wanted model is a DistilBERT that can run with no download."""
    name = wanted()
    if name == SPACY or not find_spec("torch"):
        return False
    if (folder := Path(name).expanduser()).is_absolute():
        return all((folder / file).is_file() for file in FILES)
    from huggingface_hub import try_to_load_from_cache  # Quick commands must not load it.

    try:
        return all(isinstance(try_to_load_from_cache(name, file), str) for file in FILES)
    except (OSError, ValueError):
        return False


def stand_in_note() -> str:
    """Say why spaCy's recogniser stood in for the wanted model."""
    cause = "could not be downloaded" if find_spec("torch") else "needs torch"
    return (
        f"The model {wanted()} {cause}, so spaCy's smaller one read these stories, and finds fewer companies. "
        f"{SETTING} may name a folder with the model's files. The next load that has the model reads them again."
    )


def judge(passages: Sequence[Passage], model: str) -> list[Judgement]:
    """Return a judgement of each name of each passage in turn."""
    if model == SPACY or not passages:
        return spacy_model.judge(passages)
    parallel.allow_torch()
    from dealgraph.ingest.text import distilbert  # It loads torch.

    return distilbert.load(model, FILES, SETTING).judge(passages)
