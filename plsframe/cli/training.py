"""From a file and the choice of its columns to the data of a calibration."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from plsframe.cli.data import Reading, load_dataset

if TYPE_CHECKING:
    from plsframe.files import Roles
    from plsframe.model import Provenance
    from plsframe.recipe import Training


@dataclass
class Loaded:
    training: "Training"
    provenance: "Provenance"
    notes: list[str]  # how the file was understood


def load_training(source: str, reading: Reading, roles: "Roles") -> Loaded:
    import hashlib

    import numpy as np

    from plsframe.calibration import one_hot
    from plsframe.engine.dense import Dense
    from plsframe.engine.problem import Data
    from plsframe.model import Names, Provenance
    from plsframe.recipe import Training

    if not roles.responses:
        raise click.UsageError("Name a response with -y. `plsframe inspect` lists the columns.")
    found = load_dataset(source, reading, roles)
    classes, Y = (None, found.Y) if found.labels is None else one_hot(found.labels)
    X, Y = np.ascontiguousarray(found.X), np.ascontiguousarray(Y)
    digest = hashlib.sha256(X.data)
    digest.update(Y.data)
    flat = classes is None and Y.shape[1] == 1
    names = Names(found.columns, found.responses, classes, flat, found.spectrum)
    return Loaded(
        Training(Data(Dense(X), Y, None, found.columns), names, found.groups, found.ids),
        Provenance({}, Path(source).name, digest.hexdigest(), found.id_name, found.excluded),
        found.notes,
    )
