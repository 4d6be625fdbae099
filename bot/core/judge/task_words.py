"""What a task's title says that it is about."""

import re
from enum import Enum, auto


class Topic(Enum):
    BEHAVIOUR = auto()  # it reports a fault, or a part of it asks for a fix or a feature
    PROSE = auto()
    TESTS = auto()
    REWORK = auto()  # upkeep that comments can't do: a refactoring, a speed-up
    TYPES = auto()
    TOOLING = auto()  # dependencies, CI, packaging and releases
    TIDYING = auto()  # lint and layout
    MAYBE_PROSE = auto()  # said of documents, but also of programs that handle text
    MAYBE_UPKEEP = auto()  # said of refactorings, but also of fixes


_WORDS = {
    Topic.PROSE: r"docs?|docu?mentation|docstrings?|(?:java|js|go|rust|r)docs?|doc ?comments?|readme|typos?"
    r"|change ?log|release notes?|spelling|misspel\w+|grammar|wording|reword|rephrase|manpage|man page"
    r"|^(?:(?:\w+ly |better )?document|clarify|explain|mention|describe)|translations?|badges?"
    r"|licen[cs]e|copyright|faq|tutorial|getting started"
    r"|(?:user|style|upgrad(?:e|ing)|migration|quick ?start) guide"
    r"|contribut(?:ing|ors?)|security policy|code of conduct"
    r"|\w+\.(?:md|rst|adoc)|comments? (?:explain|describ|clarify)ing|(?:issue|pull request|pr) templates?"
    r"|list of (?:projects|users|adopters|sponsors)|(?:(?:my)?self|@[\w-]+) to authors"
    r"|(?:pypi|npm) (?:page|rendering)|news fragments?|contribution guide\w*|copy.paste (?:error|mistake)",
    Topic.TESTS: r"tests?|testing|test_\w+|\w+_test|test ?cases?|unit ?tests?|specs|coverage|flaky|fixtures?"
    r"|(?:test|some|the) assertions",
    Topic.REWORK: r"refactor\w*|restructur\w+|reorgani[sz]\w+|simplif\w+|de-?duplicat\w+|perf|performance"
    r"|speed(?:s|ing)?[ -]?up|faster|slow\w*|optimi[sz]\w+|quadratic"
    r"|o\(n\)|(?:minimi[sz]e|reduce|avoid|fewer) (?:\w+ )?allocations",
    Topic.TYPES: r"typings?|type[ -](?:annotations?|hints?|stubs?|check\w*|definitions?|declarations?)"
    r"|mypy|pyright|^types|(?:return|typescript|ts) types?"
    r"|^(?:fix|correct|add|improve) (?:the )?(?:types|annotations?)",
    Topic.TOOLING: r"deps|dependenc(?:y|ies)|bump\w*|upgrade|(?:un)?pin|ci|github actions?|workflows?|tox"
    r"|pre-commit|dependabot|packaging|lock ?file|makefile|^build|^release|^prepare"
    r"|^(?:version )?v?\d+\.\d+\S*(?: release)?$|development cycle|release date",
    Topic.TIDYING: r"chore|lint\w*|eslint|ruff|flake8|clippy|prettier|rustfmt|gofu?mp?t|staticcheck"
    r"|clean(?:ed|ing)?[ -]?ups?|tidy|reformat\w*|code (?:style|format\w*)|dead ?code|unused|^meta"
    r"|rubocop|pyupgrade|^style|normali[sz]e line endings?$"
    r"|(?:go |cargo )fmt|(?:run|apply|with) black|^(?:run|apply) (?:the )?(?:pre-commit|formatter)",
    Topic.MAYBE_PROSE: r"(?:comments?|links?|examples?|notes?|sections?|instructions|descriptions?|history"
    r"|formatting|whitespace|indentation)(?=$| \(| (?:in|on|to|for|about|of|from|that|regarding)\b)"
    r"|^comment|^note|^link|^(?:don't )?recommend"
    r"|(?:^|(?<=^new )|(?<=^update ))logo|(?:example|comment)s?(?= by)"
    r"|(?:example|sample) code|code samples?|as (?:a )?sponsor|sponsors? (?:message|logo|section)s?",
    Topic.MAYBE_UPKEEP: r"^(?:use|remove|drop|delete|move|rename|replace|update|extract|inline|switch|migrate"
    r"|convert|split|revert|unify|reduce|rewrite|reorder|prefer|deprecate|moderni[sz]e)[sd]?",
}
_PATTERNS = {topic: re.compile(rf"(?<![\w-])(?:{words})(?![\w])") for topic, words in _WORDS.items()}
_FAULT = re.compile(
    r"\b(?:crash\w*|hangs?|panics?|segfault|traceback|raises|throws|leaks?|deadlock|infinite loop|corrupt\w*"
    r"|returns|ignores|drops|loses|(?:type|value|key|index|attribute|recursion|reference|range)error"
    r"|(?:is|are|gets?) (?:ignored|dropped|lost))\b"
)
_ASKS = re.compile(
    r"(?:fix|add|implement|support|allow|handle|prevent|reject|accept|preserve|make)\w{0,2} \w"
)
_HANDLES = re.compile(
    r"\b(?:pars|handl|support|strip|preserv|lex|allow|reject|accept|prevent|escap|when|after)"
)
_TAG = re.compile(
    r"\W*?\[(?P<square>[\w ,/-]{1,30})\]:?|(?P<type>[\w-]{1,20})(?:\((?P<area>[^()]{0,40})\))?!?:"
)
_FIX_TAG = re.compile(r"\b(?:(?:bug|hot)?fix|bug|feat|feature|new)\b")
_FOR_SPEED = re.compile(
    r"\b(?:faster|speed[ -]?ups?|quadratic|perf|hot (?:path|loop)|no (?:behaviou?r(?:al)?|functional) change"
    r"|behaviou?r(?:-preserving| is (?:unchanged|identical|the same)))\b|\bO\([n1]",
    re.IGNORECASE,
)
_WISH = re.compile(r"\b(?:should|expected|to reproduce|would (?:be|like)|doesn't|does not|can't|cannot)\b")
_REMOVAL = re.compile(
    r"\b(?:remov(?:e[sd]?|al|ing)|delet(?:e[sd]?|ing)|drop(?:s|ped|ping)?|revert(?:s|ed|ing)?|retire[sd]?"
    r"|get rid of|no longer|consolidate[sd]?|dedup\w*)\b",
    re.IGNORECASE,
)
_MERGING = re.compile(r"\b(?:combine|merge|replace|unne\w+ary|redundant|obsolete)[sd]?\b", re.IGNORECASE)
_HINTS = {Topic.MAYBE_PROSE, Topic.MAYBE_UPKEEP}


def topics_of(title: str) -> set[Topic]:
    """Empty if the title says nothing either way."""
    text = re.sub(r" ?\((?:fix(?:es)? |closes? )?#\d+\)", "", " ".join(title.lower()[:500].split())).rstrip(
        ". "
    )
    text = re.sub(r"^(?:fix(?:es)?|closes?) #\d+: ", "fix: ", text)
    tags = []
    if tag := _TAG.match(text):
        tags, text = list(filter(None, tag.groups())), text[tag.end() :].strip()
    tagged = {topic for each in tags for topic in _topics(each)} - _HINTS
    text = re.sub(r"`([^`]*)`", lambda name: _as_word(name[1]), text)
    clauses = re.split(r",? \(?and |[;,.] | [&+] ", text)
    found = tagged.union(*map(_topics, clauses))
    if is_fix := any(map(_FIX_TAG.search, tags)):
        found.discard(Topic.MAYBE_UPKEEP)
    if _HANDLES.search(text):
        found.discard(Topic.MAYBE_PROSE)
    is_about = re.match(
        r"document|clarify|explain|mention|describe|note|test|(?:add|write) (?:\w+ ){0,2}(?:test|doc)", text
    )
    asks = (is_fix or _ASKS.match(clauses[0])) and not _topics(clauses[0])
    if not tagged and not is_about and (asks or _FAULT.search(text)):
        found.add(Topic.BEHAVIOUR)
    return found


def reports_fault(title: str, text: str) -> bool:
    """Whether a task is tagged as a fix or a feature, tells of a fault, or says how something should be."""
    tag = _TAG.match(title.lower()[:500])
    return bool(tag and _FIX_TAG.search(tag[0])) or tells_of_fault(title, text)


def tells_of_fault(title: str, text: str) -> bool:
    return any(sign.search(f"{title[:500]}\n{text}".lower()) for sign in (_FAULT, _WISH))


def asks_for_removal(title: str) -> bool:
    """Of code or of tests. Tests also go when a task about them merges or replaces them."""
    return bool(_REMOVAL.search(title) or (_MERGING.search(title) and Topic.TESTS in topics_of(title)))


def is_for_speed(text: str) -> bool:
    """Whether the text below a title speaks of speed, or of behaviour that stays as it is."""
    return bool(_FOR_SPEED.search(text))


def _topics(text: str) -> set[Topic]:
    return {topic for topic, pattern in _PATTERNS.items() if pattern.search(text)}


def _as_word(name: str) -> str:
    """A name in backticks is the program's, whatever it spells, unless it is a file's or a test's."""
    if re.search(r"test#|#test|^test_", name):
        return "test"
    return name if "." in name else "it"
