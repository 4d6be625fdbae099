"""What a title hints at where it names no kind of work. A hint counts only if the diff bears it out."""

import re

from bot.core.backlog.spec import TaskSpec

_OF_WRITING = re.compile(
    r"\b(?:docume\w+|\w+docs?|docco|markdown\w*|rst|markup|toc|headings?|title|paragraphs?|sentences?"
    r"|chapters?|\w*sections?|bullets?|wordsmith\w*|spell\w*|grammatical|punctuation|period|proofread\w*"
    r"|capitali[sz]\w+|readability|clarity|explanations?|tips?|notes?|notice|credits?|todos?|links?"
    r"|comments?(?! (?:between|after|before|with|in))|(?:reference|ref)s?(?! \w+ion\b)|examples?|faq"
    r"|instructions|guides?|guidelines|quickstart|version ?(?:added|changed)|news ?fragments?|^changes for"
    r"|in changes|chang\w*logs?|readmes|sphinx|directives?|docsets?|logos?|icons?|banner|sponsor\w*"
    r"|maintainers?|third.party|year|installation|website|warning about"
    r"|(?:to|in|into) (?:the )?(?:\w+ )?(?:list|projects)|as a project)\b"
)
_ASKS_FOR_WORDS = re.compile(
    r"\b(?:add(?:s|ed|ing)? (?:an? |some |missing )?(?:\w+ )?(?:notes?|comments?|todos?|tips?) "
    r"(?:about|on|that|explaining)|add(?:s|ed)? (?:a )?document (?:on|for)"
    r"|(?:document(?:s|ed|ing)?|^indicate|^state) (?:the|that|how|why|which|difference))\b"
)
_DOCUMENTATION = re.compile(r"\b(?:documented|documentation|docs?|doctests?|docstrings?|\w{2,4}docs?)\b")
_OF_REMARKS = re.compile(
    r"doc|comment|clarif|expla|mention|describ|note|example|licen[cs]e|copyright|word|typo|spelling"
)
_OF_LAYOUT = re.compile(r"\b(?:black|isort|pre.commit|cosmetics?|(?:line ?)?spacing|autoformat|pep ?8)\b")
_OF_TESTS = re.compile(
    r"\b(?:Test|Benchmark|Fuzz)[A-Z_]|[a-z]Test(?:s|ing\w*)?\b|_(?:spec|test)s?\b|\bspec_"
    r"|(?i:\b(?:bench(?:marks?)?|r?spec|cover(?:s|ing)?|(?:doc|sub|py|mini|vi|unit.?)?tests?|(?:go ?)?vet"
    r"|jest|mocha|junit|quickchecks?|asserts?|assertions?|flak\w+|ci"
    r"|^(?:verify|confirm|demonstrate) (?:that|how)|(?:go-)?staticcheck)\b)"
)
_OF_WARNINGS = re.compile(r"warning|\bdeprecat")
_OF_UPKEEP = re.compile(rf"{_OF_WARNINGS.pattern}|\b(?:helpers?|mocks?|(?:j?ruby|python|go|jdk) ?\d|pypy)")
_BUILDS = re.compile(
    r"(?:\W*[\w()/., -]{1,30}[:\]])?\W*(?:do not|don't|never|always|correctly|properly|supports?|implements?"
    r"|allows?|handles?|prevents?|rejects?|accepts?|makes?|avoid|preserve|keep|return|raise|throw|ignore|escape"
    r"|parse|strip|treat|respect|honou?r|stop|enforce|validate|detect|expose|emit|encode|decode"
    r"|limit|skip|match|omit)\b"
)
_PROCESSES = re.compile(r"\b(?:pars(?:e[rs]|ing)|handl|conver[ts]|escap|detect|output|option\b|when\b)")
_ADDS_TO_A_PROGRAM = re.compile(r"(?i)\W*(?:support|implement|allow|handle|prevent|reject|accept|make)")
_NAME = re.compile(r"(?<=\w )[A-Z]\w{2,}|\b[a-z]+[_A-Z]\w+")
_SAYS_NOTHING = re.compile(
    r"(?:[\w/-]+\.[a-z]{1,4}\b|\b(?:a|an|the|some|few|more|minor|small|little|various|misc|other|from|of|to"
    r"|in|and|up|code|pr"
    r"|fix\w*|correct\w*|updat\w+|tweak\w*|edit\w*|polish\w*|improv\w+|chang\w+|nits?|oops|appl(?:y|ied)"
    r"|address\w*|review\w*|feedback|suggestions?)\b|[\W\d])*+"
)
_READ = 500
_SHORT_TEXT = 80


def builds_something(title: str) -> bool:
    """Whether it opens with a verb for what a program does."""
    return bool(_BUILDS.match(title[:_READ].lower()))


def names_in(title: str) -> set[str]:
    return set(_NAME.findall(title[:_READ]))


def says_nothing(spec: TaskSpec) -> bool:
    """Whether it names at most a file, as "Update a.py" and "Apply suggestions" do."""
    return len(spec.text) < _SHORT_TEXT and bool(_SAYS_NOTHING.fullmatch(spec.title[:_READ].lower()))


def hints_at_writing(title: str) -> bool:
    return _hints(_OF_WRITING, title.lower())


def names_documentation(title: str) -> bool:
    return bool(_DOCUMENTATION.search(title[:_READ].lower()))


def asks_for_words(title: str) -> bool:
    return _hints(_ASKS_FOR_WORDS, title.lower())


def may_want_remarks(title: str) -> bool:
    """A task about a typo, a changelog or the README is not met by a new comment in code."""
    return bool(_OF_REMARKS.search(title[:_READ].lower())) and not builds_something(title)


def hints_at_layout(title: str) -> bool:
    return _hints(_OF_LAYOUT, title.lower())


def hints_at_tests(title: str) -> bool:
    """What "Support streams in TestClient" builds is no test, but "Don't assert the order" is about one."""
    return _hints_unless_it_adds(_OF_TESTS, title)


def hints_at_upkeep(title: str) -> bool:
    """Of warnings, helpers or platforms: what keeps tests in need of small repairs."""
    return _hints_unless_it_adds(_OF_UPKEEP, title.lower())


def hints_at_warnings(title: str) -> bool:
    """A tool can warn of a comment or a docstring. A fix for a platform or a helper is never in one."""
    return _hints_unless_it_adds(_OF_WARNINGS, title.lower())


def _hints_unless_it_adds(words: re.Pattern[str], title: str) -> bool:
    return bool(words.search(title[:_READ])) and not _ADDS_TO_A_PROGRAM.match(title)


def _hints(words: re.Pattern[str], title: str) -> bool:
    is_of_a_program = builds_something(title) or _PROCESSES.search(title[:_READ])
    return bool(words.search(title[:_READ])) and not is_of_a_program
