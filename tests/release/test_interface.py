"""All that a release offered is still there. Move or rename through bot/moved.py; never edit a listing."""

from importlib import import_module
from pathlib import Path

import pytest

from tests.release import outer_interface, python_interface


def read(listing):
    sections = (section.splitlines() for section in listing.read_text().split("\n\n")[1:])
    return {heading.strip("[]"): lines for heading, *lines in sections}


@pytest.fixture(params=["interface_1.txt"])
def released(request):
    return read(Path(__file__).with_name(request.param))


def fail_on(faults):
    if faults:
        pytest.fail("\n".join([f"{len(faults)} released, and now broken:", *faults]), pytrace=False)


def test_every_released_module_name_and_call_still_works(released):
    # Once imported, a new submodule hides an old name of its package.
    for name in python_interface.module_names():
        import_module(name)
    faults = []
    for name in sorted(released.keys() - outer_interface.SECTIONS.keys()):
        try:
            module = import_module(name)
        except ImportError as error:
            faults.append(f"{name} is missing ({error})")
            continue
        causes = ((line, python_interface.broken(module, line)) for line in released[name])
        faults += [f"{name}: {line}: {cause}" for line, cause in causes if cause]
    fail_on(faults)


@pytest.mark.parametrize("section", outer_interface.SECTIONS)
def test_nothing_is_gone_from(released, section):
    present = set(outer_interface.SECTIONS[section]())
    assert released[section]
    fail_on([f"{section}: {line} is missing" for line in released[section] if line not in present])
