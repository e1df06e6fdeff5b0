from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import plsframe
from plsframe import InputError, PluginError, register, registry
from plugin_tools import run, site_fixture  # noqa: F401

pytestmark = pytest.mark.usefixtures("site")


@dataclass(frozen=True)
class Options:
    """Has an option of each sort.

    And more to say.
    """

    count: int = 1
    share: float = 0.5
    flag: bool = False
    word: str = "a"
    maybe: int | None = None
    several: tuple[int, ...] = field(default_factory=tuple)

    def __call__(self, S):
        return S[0]


@plsframe.hookimpl
def plsframe_solvers():
    return {"mine": Options}


@pytest.mark.parametrize(
    "way",
    [
        lambda: register(solvers={"mine": Options}),
        lambda: register(plsframe_solvers),
        lambda: register(SimpleNamespace(plsframe_solvers=plsframe_solvers)),
    ],
)
def test_each_way_to_register(way):
    way()
    plugin = registry.resolve("solver", "Mine: count=3, flag=TRUE")
    assert plugin.instance == Options(count=3, flag=True)
    assert (plugin.description, plugin.origin) == ("Has an option of each sort.", __name__)
    assert "several=()" in run("plugins", "list").stdout
    assert run("plugins", "list", "--json").exit_code == 0


@given(
    st.builds(
        Options,
        st.integers(),
        st.floats(allow_nan=False),
        st.booleans(),
        st.sampled_from(["", "none", "12", "two words"]),
        st.none() | st.integers(),
        st.lists(st.integers()).map(tuple),
    )
)
def test_the_spelling_remakes_the_instance(instance):
    register(plsframe_solvers)
    spec = registry.resolve("solver", instance).spec
    assert registry.resolve("solver", spec).instance == instance


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("mien", "Did you mean 'mine'"),
        ("mine:cont=2", r"no option 'cont' \(options: count, share"),
        ("mine:2", "name:key=value"),
        ("mine:count=2.5", "must be a whole number"),
        ("mine:share=half", "must be a number"),
        ("mine:share=nan", "must be a number"),
        ("mine:flag=1", "must be true or false"),
        ("sparse:keep=0", "solver 'sparse': keep must be"),
        ("needy", "needs the option 'size'"),
        (Options, "a name or an instance"),
        (3, "a name or an instance"),
    ],
)
def test_a_bad_choice_says_why(choice, message):
    register(solvers={"mine": Options, "needy": lambda size: Options(size)})
    with pytest.raises(InputError, match=message):
        registry.resolve("solver", choice)


@pytest.mark.parametrize(
    ("offers", "message"),
    [
        ({}, "nothing to register"),
        ({"solver": {"mine": Options}}, "register takes solvers"),
        ({"solvers": [Options]}, "name: factory"),
        ({"solvers": {"a:b": Options}}, "is no name"),
        ({"solvers": {"mine": Options()}}, "a class or a factory"),
    ],
)
def test_a_bad_offer_says_why(offers, message):
    with pytest.raises(InputError, match=message):
        register(**offers)


def test_running_a_notebook_cell_again_replaces_the_plugin():
    for count in (1, 2):
        register(solvers={"mine": lambda count=count: Options(count)})
        assert registry.resolve("solver", "mine").instance.count == count


def test_anothers_name_is_refused_and_nothing_is_registered():
    register(solvers={"mine": type("Theirs", (Options,), {"__module__": "their_script"})})
    for name, owner in (("mine", "their_script"), ("Eigen", "plsframe")):
        with pytest.raises(PluginError, match=f"both {owner} and {__name__}"):
            register(solvers={"free": Options, name: Options})
        assert registry.resolve("solver", name).origin == owner
    assert not registry.catalogue("solver").named("free")


def test_a_factory_that_raises_is_named():
    register(selectors={"fussy": lambda: {}["key"]})
    with pytest.raises(PluginError, match="selector 'fussy' raised KeyError"):
        registry.resolve("selector", "fussy")
