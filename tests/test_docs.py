"""Every example in the README and the docs runs, in the order of its page and at a small size."""

import re
import shlex
from pathlib import Path

import pytest

import chinchon_env as ce
from chinchon_agents._search import master
from helpers import ROOT, python

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def shrink(example):
    example = re.sub(r"(matches[= ])\d[\d_]{2,}", r"\g<1>4", example)
    example = re.sub(r" --(workers|scheduler) \S+", "", example)  # test_arena.py and test_cluster.py start real ones
    example = re.sub(r"(steps[= ])[\d_]+", r"\g<1>100", re.sub(r"(minutes[= ])\d+", r"\g<1>0.001", example))
    example = re.sub(r'(--rules |rules=")mini', r"\1tiny", example)
    return re.sub(r"learn\([\d_]+\)", "learn(1)", example).replace("make_vec_env(256", "make_vec_env(2")


def trains(page):
    return re.search(r"^chinchon-train |ct\.selfplay\(", page.read_text("utf-8"), re.MULTILINE)


@pytest.mark.parametrize(
    "page", [pytest.param(page, id=page.stem, marks=[pytest.mark.slow] if trains(page) else []) for page in PAGES]
)
def test_its_examples_run(page, command, monkeypatch):
    monkeypatch.setattr("chinchon_train._runs.loop.DEFAULT_MINUTES", 0.001)
    monkeypatch.setattr(master, "_EFFORTS", {name: own._replace(guesses=4) for name, own in master._EFFORTS.items()})
    namespace, targets = {}, (ROOT / "Makefile").read_text()
    for language, example in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        if language == "python":
            if saved_as := re.match(r"# (\w+\.py)\n", example):
                Path(saved_as[1]).write_text(example)
            exec(shrink(example), namespace)
        for line in shrink(example).replace("\\\n", "").splitlines() if language == "sh" else []:
            match shlex.split(line, comments=True):
                case ["chinchon" | "chinchon-train", *_] as words:
                    done = command(*words)
                    assert done.status == 0, f"{line}: {done.err}"
                case ["make", target, *_]:
                    assert f"\n{target}:" in targets
                case ["python", script, *_]:
                    assert (ROOT / script).is_file()


@each_page
def test_its_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_citation_is_of_the_last_release_and_the_changelog_begins_with_this_version():
    releases = re.findall(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.MULTILINE)
    assert releases[0] == ce.__version__.partition(".dev")[0]
    assert f"\nversion: {releases['dev' in ce.__version__]}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["benchmarks", "scripts"])
def test_every_script_imports_what_exists(folder):
    names = ", ".join(path.stem for path in (ROOT / folder).glob("*.py") if "__main__" in path.read_text("utf-8"))
    assert python(f"import {names}; print('ok')", cwd=ROOT / folder).stdout == "ok\n"
