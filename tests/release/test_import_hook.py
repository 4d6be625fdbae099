"""Each kind of entry in `bot.moved`, on a made-up package."""

import inspect
import sys

import pytest

from bot.import_hook import OldPathFinder

FILES = {
    "__init__.py": "",
    "till.py": "RATE = 2\ndef total(prices): return sum(prices)\ndef pay(admission, tip=0): return admission + tip",
    "stock.py": "class Shelf: pass\ndef count(admission): return admission",
    "rooms/__init__.py": "FLOORS = 1",
    "rooms/cellar.py": "DEPTH = 3",
    "halls/__pycache__/left-over": "",
}
MODULES = {
    "shop.register": "shop.till",
    "shop.counter": "shop.till",
    "shop.halls": "shop.rooms",
    "shop.halls.vault": "shop.rooms.cellar",
}
NAMES = {
    "shop.counter": {"shop.till": "add_up=total"},
    "shop.odds": {"shop.till": "RATE settle=pay", "shop.stock": "Rack=Shelf"},
    "shop.stock": {"shop.stock": "Rack=Shelf", "shop.till": "total"},
}
KEYWORDS = {"shop.odds": "standing=admission", "shop.stock": "standing=admission"}


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / "shop" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "shop" / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", [OldPathFinder(MODULES, NAMES, KEYWORDS), *sys.meta_path])
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "shop"]:
        del sys.modules[name]


def star(module):
    names = {}
    exec(f"from {module} import *", names)
    return names.keys() - {"__builtins__"}


def test_a_module_that_moved_whole_is_the_same_module():
    import shop.register
    from shop import register, till

    assert shop.register is register is till and till.__name__ == till.__spec__.name == "shop.till"


def test_a_package_moves_with_its_modules():
    import shop.halls.vault
    from shop.halls import FLOORS, vault
    from shop.rooms import cellar

    assert FLOORS == 1 and shop.halls.vault is vault is cellar


def test_a_moved_module_may_also_rename():
    from shop import counter, till

    assert counter.add_up is till.total and counter.RATE == 2
    assert star("shop.counter") >= {"add_up", "RATE", "pay"} and not hasattr(till, "add_up")


def test_a_split_module_loads_only_the_parts_that_are_used():
    from shop.odds import RATE

    assert RATE == 2 and "shop.stock" not in sys.modules
    assert star("shop.odds") == {"RATE", "settle", "Rack"}
    assert sys.modules["shop.odds"].Rack is sys.modules["shop.stock"].Shelf


def test_a_module_that_still_exists_keeps_the_names_that_it_lost():
    from shop.stock import Rack, Shelf, total

    assert Rack is Shelf and total([1, 2]) == 3
    assert star("shop.stock") == {"Rack", "Shelf", "count", "total"}


def test_old_keywords_work_by_an_old_path():
    from shop import odds, stock, till

    assert odds.settle(standing=1, tip=2) == odds.settle(1, 2) == odds.settle(admission=3) == 3
    assert str(inspect.signature(odds.settle)) == "(standing, tip=0)"
    assert stock.count(standing=4) == 4
    with pytest.raises(TypeError, match="standing"):
        till.pay(standing=1)


def test_what_never_existed_is_still_an_error():
    with pytest.raises(ModuleNotFoundError):
        import shop.halls.cellar  # noqa: F401
    with pytest.raises(ImportError, match="pay"):
        from shop.odds import pay  # noqa: F401
