"""The API reference, as pdoc makes it from the docstrings."""

import inspect
import pydoc

import make_reference
import pdoc.doc
import pytest

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct

each_package = pytest.mark.parametrize("package", [ce, ca, ct], ids=lambda package: package.__name__)


def public(doc):
    """The attributes of an environment are those that its library documents."""
    is_environment = doc.kind == "class" and hasattr(doc.obj, "metadata") and hasattr(doc.obj, "step")
    for member in (member for member in doc.own_members if member.kind != "variable" or not is_environment):
        if not member.name.startswith("_") and f"\n    {member.name}: " not in doc.docstring:  # under "Attributes"
            yield member
            yield from public(member) if member.kind == "class" else ()


@each_package
def test_every_public_function_class_and_field_says_what_it_is(package):
    members = list(public(pdoc.doc.Module(package)))
    assert {member.name for member in members} >= set(package.__all__) - {"__version__"}
    assert [member.fullname for member in members if not member.docstring.strip()] == []


@each_package
def test_help_opens_with_no_private_path(package):
    functions = [thing for name in package.__all__ if inspect.isfunction(thing := getattr(package, name))]
    openings = [pydoc.render_doc(function, renderer=pydoc.plaintext).splitlines()[2] for function in functions]
    assert [opening for opening in openings if "._" in opening or len(opening) > 480] == []


@pytest.mark.slow
def test_the_reference_has_a_page_for_each_package(tmp_path):
    make_reference.make(tmp_path)
    assert "The lambda of generalised advantage estimation" in (tmp_path / "chinchon_train.html").read_text("utf-8")
    assert 'id="Games.step"' in (tmp_path / "chinchon_env.html").read_text("utf-8")
