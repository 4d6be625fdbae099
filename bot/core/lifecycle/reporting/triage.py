"""What agents noticed outside their scope, filed for a person to decide on."""

from bot.core.lifecycle.actions import Actions, FileIssue, Save
from bot.core.lifecycle.questions import Filed, FiledIssues
from bot.core.lifecycle.scene import Scene
from bot.core.report.noticed import marker, triage_issue

FILED_PER_RUN = 3


def file_noticed(scene: Scene) -> Actions:
    run = scene.run
    for digest, item in list(run.noticed.items())[:FILED_PER_RUN]:
        if digest in run.filed:
            continue
        if earlier := scene.ask(Filed(digest)):
            return (Save(run.but(filed={**run.filed, digest: earlier})),)
        filing = FileIssue(*triage_issue(item, digest, run.issue))
        found = (
            issue.number for issue in scene.ask(FiledIssues()) if issue.body.rstrip().endswith(marker(digest))
        )
        if number := next(found, 0):
            filed = run.but(filed={**run.filed, digest: number})
            return (Save(filed, consume=f"noticed:{digest}", about=number, reserves=True),)
        if scene.snapshot.was_refused(filing):
            return (Save(run.but(filed={**run.filed, digest: 0})),)
        return filing, Save(reserves=True)  # another run may have noticed the same
    return ()
