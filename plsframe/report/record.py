"""The equation, and what it takes to make the same model again."""

import shlex

from plsframe import summary
from plsframe.columns import counted
from plsframe.model import Model
from plsframe.report.markup import Html, facts, note, section, tag

OPEN_TERMS, MOST_TERMS = 40, 25_000


def equation(model: Model) -> Html:
    terms = model.equation[0].size
    remarks = ["In the data's own units."]
    if model.names.classes is not None:
        remarks.append(
            "The class with the largest value is predicted; these are not probabilities."
        )
    if model.fit.accepts_missing:
        remarks.append("It holds for samples with no missing value.")
    if terms > MOST_TERMS:
        body = tag("p", f"Its {terms:,} terms are too many for this page.")
    elif terms > OPEN_TERMS:
        label = tag("summary", f"All {counted(terms, 'term')}")
        body = tag("details", label, tag("pre", summary.equation(model)))
    else:
        body = tag("pre", summary.equation(model))
    remarks.append("For a table, run plsframe export, or read coef_ and intercept_ in Python.")
    return section("Equation", body, note(*remarks))


def reproduction(model: Model, title: str = "How to reproduce this") -> Html:
    origin = model.provenance
    versions = ", ".join(f"{name} {version}" for name, version in origin.versions.items())
    known = [
        ("Method", summary.method(model)),
        ("Cross-validation", model.validation.scheme if model.validation else "none"),
        ("Data", origin.data),
        ("Excluded", ", ".join(origin.excluded)),
        ("SHA-256 of the values", origin.data_hash),
        ("Versions", versions),
    ]
    if origin.command:
        return section(title, tag("pre", shlex.join(["plsframe", *origin.command])), facts(known))
    remark = "Folds, groups and plugins that were passed as objects must be passed again."
    return section(title, tag("pre", python_call(model)), note(remark), facts(known))


def python_call(model: Model) -> str:
    kind = "PLS" if model.names.classes is None else "PLSDA"
    given = {k: v for k, v in model.options.items() if v is not None or k == "random_state"}
    options = ", ".join(f"{name}={value!r}" for name, value in given.items())
    weighted = model.samples is not None and model.samples.weights is not None
    data = "X, y" + ", sample_weight=weights" * weighted
    return f"from plsframe import {kind}\n\nmodel = {kind}({options})\nmodel.fit({data})"
