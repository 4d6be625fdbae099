"""The issues that histories open, and the edits that people make to them."""

import re

PATHS = ("src/a.py", "src/b.py", "src/c.py", "src/d.py")
NAMES = ("one", "two", "three", "four", "five")
FILES = {"TODO.md": "## Tasks\n\n- [ ] Add one to `src/a.py`\n- [ ] Add two to `src/b.py`"}
_ENTRY = re.compile(r"(?m)^(?=### Task|- \[)")


class Texts:
    """Each piece of prose is a word of its own, so that it can be looked for in what agents were given."""

    def __init__(self, dice):
        self.dice, self.details = dice, 0

    def detail(self):
        self.details += 1
        return f"detail{self.details}."

    def lone(self, scope=None):
        scope = scope or self.dice.pick(*PATHS[:2], *PATHS[:2], "src/b.py, src/a.py", "src/", None)
        return f"{self.detail()}\n\nScope: {scope}" if scope else self.detail()

    def field(self, issues):
        return self.dice.pick(
            *[f"Depends on: #{self.dice.randint(1, issues + 1)}"] * 4,
            *("Review: yes", "Review: yes", "Base: release", "Mode: review-only", "Depends on: far/away#2"),
            *("Base: nowhere", "Scope: ../outside", "Workflow: unheard", "Expected tests: one"),
        )

    def listed(self):
        kinds = (self.headings, self.headings, self.checkboxes, self.checkboxes)
        return self.dice.pick(*kinds, lambda: f"Tasks: {self.dice.pick('TODO.md', 'TODO.md', 'GONE.md')}")()

    def headings(self):
        names = self.dice.sample(NAMES, self.dice.pick(2, 2, 3))
        entries = [self._heading(number, name) for number, name in enumerate(names, 1)]
        return "".join(["Parallel: always\n\n" * self.dice.chance(0.7), *entries])

    def _heading(self, number, name):
        fields = ["Depends on: 1"] * 2 if number > 1 else ["Contract: yes", "Contract: 2"]
        fields += [
            "Review: yes",
            "Shared: src/a.py",
            self.detail(),
            self.dice.pick("Mode: review-only", "Depends on: 9"),
        ]
        path = PATHS[(number - 1) % 4] if self.dice.chance(0.7) else self.dice.pick(*PATHS)
        scope = f"Scope: {path}\n" * self.dice.chance(0.9)
        return f"### Task {number}: Add {name}\n{scope}{self.dice.pick(*fields) * self.dice.chance(0.5)}\n\n"

    def contract(self):
        fields = (f"Contract: {self.dice.pick('yes', '2')}", "Scope: src/b.py", "Scope: src/c.py")
        entries = (f"### Task {n}: Add {NAMES[n]}\n{field}\n" for n, field in enumerate(fields, 1))
        return "Parallel: always\n\n" + "\n".join(entries).replace("Contract", "Scope: src/a.py\nContract")

    def checkboxes(self):
        return (
            "Parallel: always\n\n" * self.dice.chance(0.5)
            + "## Tasks\n\n"
            + "".join(map(self._checkbox, self.dice.sample(NAMES, self.dice.pick(2, 2, 3))))
        )

    def _checkbox(self, name):
        return f"- [{'x' if self.dice.chance(0.1) else ' '}] Add {name} to `src/{name}.py`\n"

    def edited(self, body):
        """A list gains, loses, swaps or rewords a task, and is numbered again. Other text gains a word."""
        intro, *entries = _ENTRY.split(body)
        if not entries:
            return f"{self.detail()} {body}" if body.startswith("detail") else self.listed()
        place, headed = self.dice.randrange(len(entries)), entries[0].startswith("#")
        change = self.dice.pick("add", "add", "remove", "swap", "reword")
        if change == "add" and (unused := [name for name in NAMES if f"Add {name}" not in body]):
            entries.insert(
                place, self._heading(place + 1, unused[0]) if headed else self._checkbox(unused[0])
            )
        elif change == "remove":
            del entries[place]
        elif change == "swap":
            entries.reverse()
        else:
            entries[place] = entries[place].replace("\n", f"\n  {self.detail()}\n", 1)
        return intro + "".join(re.sub(r"Task \d+", f"Task {n}", entry) for n, entry in enumerate(entries, 1))
