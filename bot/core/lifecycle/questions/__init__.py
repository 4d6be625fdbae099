"""Everything that a decision can ask about the world, each with the type of its answer."""

# ruff: noqa: F403
from bot.core.lifecycle.questions.base import *
from bot.core.lifecycle.questions.of_git import *
from bot.core.lifecycle.questions.of_github import *
from bot.core.lifecycle.questions.of_records import *
