"""The prompts: built-in data files, and those that a repository overrides or adds."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self, TypeVar

import yaml
from pydantic import ConfigDict, Field, ValidationError

from bot.core.backlog.spec import TaskSpec
from bot.core.config import Patterns
from bot.core.errors import CrewError
from bot.core.model import Value
from bot.core.orders import nested
from bot.core.orders.nested import Nested
from bot.core.scope import Scope
from bot.core.yaml_limits import refuse_huge

FOLDER = ".github/crew/"
INSTRUCTIONS = re.compile(
    r"(?:AGENTS|CLAUDE)\.md|(?:\.github/|docs/)?CONTRIBUTING(?:\.md|\.rst|\.txt)?", re.I
)
MAX_FILES = 200
MAX_CHARACTERS = 8000
OVERLAYS_USED = 3
# An issue form's "- [x] I have read the docs", and addresses.
_NOT_THE_SUBJECT = re.compile(r"^[-*] \[[xX]\] .*|https?://\S+", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)(.*)", re.DOTALL)


class _Data(Value):
    model_config = ConfigDict(extra="forbid")


class Domain(_Data):
    keywords: tuple[str, ...] = ()
    paths: Patterns = ()
    text: str = ""


class PhaseSpec(_Data):
    name: str = Field(pattern=r"^[\w-]{1,40}$")
    role: str = "builder"
    brief: str = ""
    read_only: bool = False


class Workflow(_Data):
    phases: tuple[PhaseSpec, ...] = Field(min_length=1, max_length=8)


D = TypeVar("D", bound=_Data)


@dataclass(frozen=True)
class Library:
    texts: Mapping[str, str]  # by path without its extension, such as `rules` or `roles/builder`
    domains: Mapping[str, Domain]
    workflows: Mapping[str, Workflow]
    instructions: Mapping[str, str]
    nested_instructions: Sequence[Nested] = ()

    @classmethod
    def of(cls, contents: Mapping[str, bytes]) -> Self:
        own = {path: _decode(path, content) for path, content in contents.items()}
        inner = [nested.read(path, own.pop(path)) for path in nested.wanted_files(contents)]
        files = _built_in() | {
            p.removeprefix(FOLDER): text for p, text in own.items() if p.startswith(FOLDER)
        }
        texts, domains, workflows = {}, {}, {}
        for path, text in files.items():
            stem = path.rpartition(".")[0].lower()
            folder, _, name = stem.partition("/")
            if folder == "workflows":
                workflows[name] = _parse(Workflow, path, text)
            elif folder != "domains":
                texts[stem] = text.strip()
            elif parts := _FRONT_MATTER.fullmatch(text):
                domains[name] = _parse(Domain, path, parts[1]).but(text=parts[2].strip())
            else:
                raise CrewError(f"{FOLDER}{path} must start with keywords or paths between two --- lines.")
        instructions = {path: text for path, text in own.items() if not path.startswith(FOLDER)}
        return cls(texts, domains, workflows, instructions, inner)

    def instructions_for(self, spec: TaskSpec) -> Iterator[str]:
        """The parts of a work order that come after the root's instructions."""
        return nested.parts(self.nested_instructions, spec.scope)

    def overlays_for(self, spec: TaskSpec) -> tuple[str, ...]:
        """A path or a word of the title is enough. The text alone must have two of the keywords."""

        text = _NOT_THE_SUBJECT.sub("", spec.text[:MAX_CHARACTERS])

        def mentions(domain: Domain, text: str) -> int:
            return sum(bool(re.search(rf"(?i)\b{re.escape(word)}s?\b", text)) for word in domain.keywords)

        def score(domain: Domain) -> int:
            paths = Scope(domain.paths)
            touched = any(paths.covers(pattern) or paths.covers(f"{pattern}/") for pattern in spec.scope)
            return 3 * touched + 2 * mentions(domain, spec.title) + mentions(domain, text)

        ranked = sorted((-score(domain), name) for name, domain in self.domains.items() if domain.text)
        return tuple(name for points, name in ranked[:OVERLAYS_USED] if points <= -2)

    def workflow(self, name: str) -> Workflow:
        if name not in self.workflows:
            raise CrewError(f"There is no workflow named {name}. Use one of: {', '.join(self.workflows)}.")
        return self.workflows[name]

    def role(self, name: str) -> str:
        if (text := self.texts.get(f"roles/{name.lower()}")) is None:
            raise CrewError(f"There is no role named {name}. Add {FOLDER}roles/{name}.md.")
        return text


def wanted_files(paths: Sequence[str]) -> list[str]:
    own = (path for path in paths if path.startswith(FOLDER) and path.endswith((".md", ".yml", ".yaml")))
    return [*filter(INSTRUCTIONS.fullmatch, paths), *own][:MAX_FILES] + nested.wanted_files(paths)


@cache
def _built_in() -> dict[str, str]:
    root = Path(__file__).with_name("prompts")
    return {file.relative_to(root).as_posix(): file.read_text("utf-8") for file in sorted(root.rglob("*.*"))}


def _decode(path: str, content: bytes) -> str:
    utf_16 = content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) and not path.startswith(FOLDER)
    text = content.decode("utf-16" if utf_16 else "utf-8-sig", "replace")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if path.startswith(FOLDER) and (len(text) > MAX_CHARACTERS or "\0" in text):
        raise CrewError(f"{path} must be UTF-8 text of at most {MAX_CHARACTERS:,} characters.")
    return text.replace("\0", "")


def _parse(model: type[D], path: str, text: str) -> D:
    try:
        refuse_huge(text)
        return model.model_validate(yaml.safe_load(text))
    except ValidationError as error:
        fault = error.errors()[0]
        raise CrewError(f"{FOLDER}{path}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:  # the last for a date such as 2030-02-30
        raise CrewError(f"{FOLDER}{path} is not valid YAML: {error}") from None
