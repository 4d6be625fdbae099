import pytest

from bot.cli.inputs import issue_from_arguments
from bot.core.backlog.lists import read_backlog, with_source
from bot.core.errors import CrewError

TODO = """# TODO

## Priority 1: now

#### [AUTH-01] Refresh the token before it runs out, and
retry the request
- **Exclusive scope:** `src/auth/**`
- **Estimate:** 1h

#### [AUTH-02] Log out everywhere — IN PROGRESS

#### [AUTH-03] Pick a provider
**Status:** awaiting decision

## Priority 2

<!-- a note
over two lines -->
#### [UI-01] Show the session
Blocked by: AUTH-01

---

#### [UI-02] Urgent after all
Priority: 1

## Done

#### [OLD-01] Log in
"""


def listed(body):
    backlog = read_backlog("Title", body)
    assert [problem for task in (backlog.root, *backlog.listed) for problem in task.problems] == []
    return backlog.listed


@pytest.mark.parametrize(
    ("body", "first", "second"),
    [
        ("### Task 1: Parse\nFiles: a.py\n### Task 2: Print\nDepends: Task 1\nFiles: b.py", "1", "2"),
        ("## Task 1 - Parse\n### Scope\na.py\n## Task 2 – Print\n### Scope\nb.py\n### Depends on\n1", "1", "2"),
        ("### **Task 1: Parse**\nFiles: a.py\n### **Task 2:** Print (depends on: 1)\nFiles: b.py", "1", "2"),
        ("**Task 1: Parse**\nFiles: a.py\n\n**Task 2: Print**\nFiles: b.py\nDepends on: task #1", "1", "2"),
        ("### Task #1: Parse\nFiles: a.py\n### Task #2: Print\nFiles: b.py\nDepends on: #1", "1", "2"),
        ("## Tasks\n### 1. Parse\nFiles: a.py\n### 2. Print\nFiles: b.py\nDepends on: 1", "1", "2"),
        ("## Tasks\n1. Parse\n   Scope: a.py\n2. Print (depends on: 1)\n   - Scope: b.py", "1", "2"),
        ("##\xa0Tasks\n1.\xa0Parse (files: a.py)\n\x1b[1m2. Print (depends: 1; files: b.py)", "1", "2"),
        ("Tasks:\n1) Parse. Scope: a.py\n1) Print — Scope: b.py | Depends on: 1", "1", "2"),
        ("1. Parse (scope: a.py)\n2. Print (depends on: 1; scope: b.py)", "1", "2"),
        ("1. Parse\n  Scope: a.py\n2. Print\nScope: b.py\nDepends on: 1", "1", "2"),
        ("## Tasks\n1. Parse\n\n  Scope: a.py\n\n2. Print\n\n  Scope: b.py\n  Depends on: 1", "1", "2"),
        ("## Tasks\n1. Parse\n- Scope: a.py\n2. Print\n- Scope: b.py\n- Depends on: 1", "1", "2"),
        ("## Tasks\n4. Parse\n   Scope: a.py\n7. Print (depends on 4)\n   Scope: b.py", "4", "7"),
        ("**Tasks**\n- [ ] Parse\n  - Scope: a.py\n- [ ] Print\n  - Scope: b.py\n  - Depends on: 1", "1", "2"),
        ("- [ ] T011 [P] Parse\n  Files: a.py\n- [ ] T012 Print (depends on t011)\n  Files: b.py", "T011", "T012"),
        ("- [ ] **A-1**: Parse\n  Owns: a.py\n- [ ] **A-2: Print**\n  Owns: b.py\n  Depends: A-1", "A-1", "A-2"),
        ("| Task | Owns | Depends on |\n|-|-|-|\n| Parse | a.py | — |\n| Print | `b.py` | 1 |", "1", "2"),
        ("| Lane | After | Task | Scope |\n|-|-|-|-|\n| in | | Parse | a.py |\n| out | in | Print | b.py |", "in", "out"),
        ("### T1: Parse\nFiles: a.py\nDependencies: none\n### T2: Print\nFiles: b.py\n**Dependencies:** T1", "T1", "T2"),
        ("## 1. Parse\nFiles: a.py\n## 2. Print\nFiles: b.py\n\nThis depends on task 1.", "1", "2"),
        ("1. Parse\n   Files: a.py\n2. Print\n   Requires: 1\n   Files: b.py", "1", "2"),
        ("- [ ] T001 Parse (files: a.py)\n- [ ] T002 Print (files: b.py)\n## Order\n- T001 blocks T002", "T001", "T002"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_form_of_list(body, first, second, newline):
    tasks = listed(body.replace("\n", newline))
    assert [(task.id, task.title, task.scope, task.depends_on) for task in tasks] == [
        (first, "Parse", ("a.py",), ()),
        (second, "Print", ("b.py",), (first,)),
    ]


@pytest.mark.parametrize(
    "body",
    [
        "## Steps to reproduce\n1. Open it\n2. Click (depends on the browser)",
        "It crashes.\n\n1. Open it\n2. Click\n\nScope: src/a.py",
        "It crashes.\n\n1. Open it\n2. Click\nScope: src/a.py",
        "## Acceptance criteria\n- [ ] AC-1 It opens\n- [ ] AC-2 It closes",
        "- [ ] UTF-8 works\n- [ ] SHA-256 works",
        "- [x] I searched the issues\n- [ ] I will send a PR",
        "Background tasks:\n1. start\n2. hang",
        "The log:\n\nTask 1: started\nTask 2: failed",
        "### [BUG] It crashes\n### [CVE-2024-1234] is related",
        "```\n### Task 1: a\n### Task 2: b\n```\n> ### Task 3: c\n<!--\n### Task 4: d\n-->",
        "| Field | Value |\n|-|-|\n| Scope | src/a.py |",
        "- [ ] 3.12 is supported\n- [ ] The README says so\n- [ ] CI runs it",
        "| Task | Time |\n|-|-|\n| compile | 3s |\n| link | 9s |",
        "| Task | Status |\n|-|-|\n| compile | done |\n| link | failed |",
        "### 1. What happens\nIt hangs.\n### 2. Why\nA lock.",
        "It crashes. Seen in:\n- #12\n- #13",
        '{"error": "no such task", "tasks": []}',
        "| Endpoint | Scope |\n|-|-|\n| users | read:user |",
    ],
)
def test_an_ordinary_issue_stays_one_task(body):
    assert listed(body) == ()


def test_a_todo_file():
    tasks = listed(TODO)
    assert [(task.id, task.priority, task.skipped) for task in tasks] == [
        ("AUTH-01", 1, ""),
        ("AUTH-02", 1, "in progress"),
        ("AUTH-03", 1, "awaiting a decision"),
        ("UI-01", 2, ""),
        ("UI-02", 1, ""),
        ("OLD-01", None, "done"),
    ]
    assert tasks[0].title == "Refresh the token before it runs out, and retry the request"
    assert (tasks[0].scope, tasks[0].estimate_minutes) == (("src/auth/**",), 60)
    entry = TODO.split("\n")[slice(*tasks[3].lines)]
    assert entry == ["#### [UI-01] Show the session", "Blocked by: AUTH-01"]


@pytest.mark.parametrize(
    ("item", "title", "reason"),
    [
        ("[x] Parse", "Parse", "done"),
        ("[ ] [DONE] Parse", "Parse", "done"),
        ("[ ] ~~Parse~~", "Parse", "done"),
        ("[ ] Parse [skip]", "Parse", "skipped"),
        ("[ ] Parse **IN PROGRESS**", "Parse", "in progress"),
        ("[ ] Parse (awaiting a decision)", "Parse", "awaiting a decision"),
        ("[ ] Mark a passed check with ✅", "Mark a passed check with ✅", ""),
        ("[ ] ✅ marks are too small", "✅ marks are too small", ""),
        ("[ ] Show uploads in progress", "Show uploads in progress", ""),
        ("[ ] Parse `[SKIP]` marks", "Parse `[SKIP]` marks", ""),
        ("[ ] **Parse the\n  header** and say why", "Parse the header", ""),
        ("[ ] #12", "#12", "an issue of its own"),
    ],
)
def test_marks(item, title, reason):
    [task] = listed(f"## Tasks\n- {item}")
    assert (task.title, task.skipped) == (title, reason)


def test_the_issue_keeps_what_is_outside_the_entries():
    body = (
        "Why.\n\nAgent: codex\nShared: NEWS.md\nParallel: never\n\n## Tasks\n"
        "1. Types\n   Contract: 2\n2. Use them\n   Agent: aider\n   Review: yes\n   - [ ] a step\n"
        "3. More types\n   Contract: yes\n\n## Acceptance\n- [ ] It works"
    )
    backlog = read_backlog("Title", body)
    assert [(t.agent, t.shared, t.contract, t.review) for t in backlog.listed] == [
        ("codex", ("NEWS.md",), "2", False),
        ("aider", ("NEWS.md",), None, True),
        ("codex", ("NEWS.md",), "3", False),
    ]
    assert (backlog.parallel, backlog.root.review) == ("never", False)
    assert "It works" in backlog.root.text
    assert "a step" not in backlog.root.text
    assert "a step" in backlog.listed[1].text


def test_a_group_stands_for_its_members():
    tasks = listed("- [ ] 1. A\n  - [ ] 1.1 B\n  - [ ] 1.2 C\n- [ ] 2. D (depends on: 1)\n  - [ ] 2.1 E")
    assert [(task.id, task.depends_on) for task in tasks] == [
        ("1.1", ()),
        ("1.2", ()),
        ("2.1", ("1.1", "1.2")),
    ]


@pytest.mark.parametrize(("written", "owners"), [("yes", ["1.1", "1.2"]), ("2", ["2", "2"])])
def test_members_take_on_their_groups_contract_and_kind(written, owners):
    group = f"### Task 1: A\nContract: {written}\nKind: refactor\n"
    tasks = listed(f"{group}#### Task 1.1: B\n#### Task 1.2: C\nKind: tests\n### Task 2: D")
    assert [task.contract for task in tasks] == [*owners, None]
    assert [task.kind for task in tasks] == ["upkeep", "tests", ""]


@pytest.mark.parametrize(
    ("written", "ids", "issues"),
    [
        ("1-3", "1 2 3", ""),
        ("Tasks 1 to 3", "1 2 3", ""),
        ("1 (the types) and 3", "1 3", ""),
        ("1, #2", "1", "#2"),
        ("9", "9", ""),
        ("none. Comes before #8 and #9.", "", ""),
        ("acme/lib#12, https://github.com/acme/app/issues/3", "", "acme/lib#12 acme/app#3"),
        ("[#12](https://github.com/acme/lib/issues/12)", "", "acme/lib#12"),
        ("\n- #4 - the parser\n- Task 2", "2", "#4"),
    ],
)
def test_dependencies(written, ids, issues):
    task = listed(f"### Task 1: a\n### Task 2: b\n### Task 3: c\n### Task 4: d\nDepends on: {written}")[3]
    assert (" ".join(task.depends_on), " ".join(map(str, task.blockers))) == (ids, issues)


@pytest.mark.parametrize("label", ["**Depends on:**", "**Blocked by:**"])
def test_a_lone_task_waits_for_issues(label):
    root = read_backlog("Title", f"{label} #4, #6\nThen fix it.").root
    assert ([blocker.number for blocker in root.blockers], root.problems) == ([4, 6], ())


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("Blocked by: wait for the spring release", "wait for the spring release"),
        ("Depends on: 12", "#12"),
        ("Depends on: #4 and the release", "the release"),
        ("Depends on: #4. Also #5 must land.", "#5"),
        ("Tasks: ../TODO.md", "outside the repository"),
        ("Tasks: TODO.md (the easy ones)", "priority"),
        ("### Task 1: a\n### Task 1: b", "id 1"),
        pytest.param("## Tasks\n" + "- [ ] a\n" * 2001, "2,000", id="tasks"),
        pytest.param("é" * 2**19 + "a", "1 MB", id="bytes"),
    ],
)
def test_what_cannot_be_read_holds_the_issue(body, cause):
    [problem] = read_backlog("Title", body).root.problems
    assert cause in problem


@pytest.mark.parametrize("written", ["the design", "1-9"])
def test_a_task_has_its_own_problems(written):
    backlog = read_backlog("Title", f"## Tasks\n1. a\n2. b (depends on: {written})")
    assert [len(task.problems) for task in (backlog.root, *backlog.listed)] == [0, 0, 1]


@pytest.mark.parametrize("line", ["Tasks: TODO.md (priority 1)", "**Tasks:** `TODO.md`, P1 only"])
def test_a_list_in_a_file(line):
    backlog = read_backlog("Title", f"{line}\nAgent: codex")
    assert (backlog.source, backlog.only_priority) == ("TODO.md", 1)
    tasks = with_source(backlog, TODO).listed
    assert [(task.id, task.agent) for task in tasks if not task.skipped] == [
        ("AUTH-01", "codex"),
        ("UI-02", "codex"),
    ]
    assert "no list" in with_source(backlog, "Only prose.").root.problems[0]
    assert "no task of priority 1" in with_source(backlog, "- [ ] a").root.problems[0]


def test_quoted_tasks():
    quoted = [
        "T001 is slow. Scope: a.py",
        "[x] Print (depends on: 1)",
        "Fix\n\n### Task 9: no\n```",
        "Last one",
    ]
    tasks = listed(issue_from_arguments(quoted)[1])
    assert [(task.id, task.scope, task.depends_on, task.skipped) for task in tasks] == [
        ("1", ("a.py",), (), ""),
        ("2", (), ("1",), ""),
        ("3", (), (), ""),
        ("4", (), (), ""),
    ]


@pytest.mark.parametrize(("other", "cause"), [(" ", "empty"), ("plan.md", "file")])
def test_bad_quoted_tasks(other, cause):
    with pytest.raises(CrewError, match=cause):
        issue_from_arguments(["Fix it", other])
