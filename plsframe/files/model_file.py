"""The model file: a zip archive of one JSON document and NumPy arrays. See docs/model-format.md.

The document mirrors `Model`'s fields, so changing those means a new FORMAT and a migration.
"""

import json
import zipfile
import zlib
from dataclasses import dataclass, fields, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from plsframe import registry
from plsframe.errors import InputError, PLSFrameError
from plsframe.files.output import StrPath, atomic
from plsframe.model import Model
from plsframe.preprocessing import Step
from plsframe.protocols import Array

FORMAT = 1
_DOCUMENT = "model.json"
_PER_ROW = ("samples", "predictions")  # fields that grow with the training rows


@dataclass
class _SavedStep:
    name: str
    origin: str
    options: dict[str, Any]
    state: dict[str, Array]


def write_model(model: Model, path: StrPath) -> None:
    """Save atomically. The same model always gives the same bytes."""
    arrays: dict[str, Array] = {}
    document = {"format": "plsframe", "version": FORMAT, "model": _encode(model, "model", arrays)}
    with atomic(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), json.dumps(document, indent=1))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_model(path: StrPath, per_row: bool = True) -> Model:
    """Open a model. Predicting does not need the training rows' results, `per_row`."""
    try:
        with zipfile.ZipFile(path) as archive:
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise InputError(f"{path} is not a plsframe model: those are never compressed.")
            document = json.loads(archive.read(_DOCUMENT))
            if document["format"] != "plsframe":
                raise KeyError("format")
            if document["version"] > FORMAT:
                raise InputError(
                    f"{path} has model format {document['version']}, which is newer than this "
                    f"plsframe's ({FORMAT}). Upgrade plsframe."
                )
            model = _decode(document["model"], Model, archive, () if per_row else _PER_ROW)
            _check_shapes(model)
            return model
    except PLSFrameError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (
        zipfile.BadZipFile, zlib.error, OSError, EOFError, LookupError, TypeError, ValueError,
        AttributeError, RuntimeError, MemoryError,
    ) as error:  # fmt: skip
        raise InputError(
            f"{path} is not a plsframe model, or is damaged or truncated ({error})."
        ) from error


def _encode(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    if isinstance(value, Step):
        value = _saved(value)
    if isinstance(value, np.ndarray):
        arrays[f"{name}.npy"] = np.array(value.tolist()) if value.dtype == object else value
        return {"array": f"{name}.npy"}
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _encode(item, f"{name}/{key}", arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encode(item, f"{name}/{i}", arrays) for i, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _saved(step: Step) -> _SavedStep:
    plugin = step.plugin
    if not plugin.origin:
        raise InputError(
            f"the preprocessor '{plugin.name}' must be registered before a model can be saved, "
            "or nothing could replay it: see plsframe.register"
        )
    return _SavedStep(plugin.name, plugin.origin, plugin.options, step.state)


def _decode(value: Any, kind: Any, archive: zipfile.ZipFile, skipped: tuple[str, ...]) -> Any:
    if isinstance(value, dict) and value.keys() == {"array"}:
        with archive.open(value["array"]) as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    if not isinstance(value, dict | list):
        return value
    if get_origin(kind) is UnionType:
        kind = get_args(kind)[0]
    if kind is Step:
        saved = _decode(value, _SavedStep, archive, skipped)
        entry = registry.find("preprocessor", saved.name, saved.origin)
        return Step(registry.build(entry, saved.options), saved.state)
    if isinstance(value, list):
        inner = next(iter(get_args(kind)), Any)
        items = [_decode(item, inner, archive, skipped) for item in value]
        return tuple(items) if get_origin(kind) is tuple else items
    if not (isinstance(kind, type) and is_dataclass(kind)):
        return {key: _decode(item, Any, archive, skipped) for key, item in value.items()}
    kinds = get_type_hints(kind)
    return kind(
        **{
            key: None if key in skipped else _decode(value[key], kinds[key], archive, skipped)
            for key in kinds
            if key in value  # a field that is newer than the file takes its default
        }
    )


def _check_shapes(model: Model) -> None:
    fit = model.path
    A, p, q = fit.size, len(model.columns), len(model.targets)
    shapes = [part.shape for part in (fit.W, fit.R, fit.P, fit.C, fit.x_mean, fit.x_scale)]
    if shapes != [(A, p), (A, p), (A, p), (A, q), (p,), (p,)] or not 0 <= model.n_components <= A:
        raise ValueError("its arrays do not fit together")
