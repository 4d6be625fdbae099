"""Where released modules and names are now. `bot.import_hook` keeps their old paths importable.

Every table is keyed by the module's released path, and a module may be in several. No file stands at an
old path, so mypy refuses crew's own use of one. tests/release/test_interface.py says what is missing here.
"""

# Old module -> the module that has all its names, except those in NAMES.
# For a package, list each module in it too.
MODULES: dict[str, str] = {
    "bot.cli.checkup": "bot.cli.doctor_checks",
    "bot.cli.checkup.database": "bot.cli.doctor_checks.database",
    "bot.cli.checkup.finding": "bot.cli.doctor_checks.finding",
    "bot.cli.checkup.github": "bot.cli.doctor_checks.github",
    "bot.cli.checkup.machine": "bot.cli.doctor_checks.machine",
    "bot.cli.checkup.project": "bot.cli.doctor_checks.project",
    "bot.core.orders.errands": "bot.core.orders.read_only",
    "bot.core.planning.lines": "bot.core.planning.wait_groups",
    "bot.runner.blueprint": "bot.runner.job_steps",
    "bot.runner.calls": "bot.runner.phase_answers",
    "bot.runner.hatch": "bot.runner.board_socket",
    "bot.runner.keepers": "bot.runner.supervisor",
    "bot.runner.populate": "bot.runner.submodules_and_lfs",
    "bot.server.bursts": "bot.server.webhook_bursts",
    "bot.server.offers": "bot.server.job_offers",
}

# Old module, gone or not -> {present module: "same_name old_name=new_name ..."}.
NAMES: dict[str, dict[str, str]] = {
    "bot.core.planning.schedule": {"bot.core.planning.schedule": "Claim=Hold claim_for=hold_for"},
    "bot.runner.blueprint": {"bot.runner.job_steps": "Blueprint=AgentJob"},
    "bot.runner.calls": {"bot.runner.phase_answers": "Said=PhaseAnswer merged=combined_answer"},
    "bot.runner.client": {"bot.runner.client": "patiently=retry_while_unreachable"},
    "bot.runner.hatch": {"bot.runner.board_socket": "hatch=serve_board"},
    "bot.runner.keepers": {"bot.runner.supervisor": "Keeper=Supervisor"},
    "bot.runner.populate": {
        "bot.runner.submodules_and_lfs": "populate=fetch_submodules_and_lfs Incomplete=FetchFailed"
    },
}

# Old module, gone or not -> "old_keyword=new_keyword ...", for each of its functions that has the new one.
KEYWORDS: dict[str, str] = {}
