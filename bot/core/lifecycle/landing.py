"""`/crew merge` and `auto_merge`: update, verify, and land a PASS at the very commit that was judged."""

from bot.core.judge.verdict import Outcome
from bot.core.lifecycle.actions import Actions, MergePull, Save, WakeAt
from bot.core.lifecycle.ci import digest
from bot.core.lifecycle.lineup import together
from bot.core.lifecycle.moving import update
from bot.core.lifecycle.questions import Checks, Contains, PullInFull, Rules
from bot.core.lifecycle.records import Landing, State
from bot.core.lifecycle.scene import Scene
from bot.core.report import merging


def land(scene: Scene) -> Actions:
    run, root = scene.run, scene.run.root
    if run.merge_asked and not root.may_land and root.state in (State.PASSED, State.BLOCKED):
        return (Save(run.but(merge_asked=False)),)
    if (
        not (root.may_land and root.pull and root.head and (run.merge_asked or scene.config.auto_merge))
        or root.below
    ):
        return ()
    pull, rules, base = scene.ask(PullInFull(root.pull)), scene.ask(Rules(run.base)), scene.tip(run.base)
    if pull.draft or pull.head != root.head or pull.target != run.base or not base:
        return ()
    if digest(scene.ask(Checks(root.head, root.target))) != root.ci_digest:
        return scene.save(root.judging(root.head, scene.now))
    if pull.merge_state == "unknown":
        return (WakeAt(scene.now + 1),)  # GitHub is still working out whether protection allows it
    if pull.merge_state == "behind" and not scene.ask(Contains(root.head, base)):
        return update(scene, root, base)
    check, wanted = together(scene, [run])
    if check.pending:
        return scene.wait_for(wanted)
    merge = MergePull(pull.number, root.head, None if rules.merge_queue else (*rules.methods, "merge")[0])
    landing = Landing(head=root.head, merge_state=pull.merge_state)
    if check.result is not Outcome.PASS and not check.absent:
        landing = landing.but(merge_state="red", refusal=merging.red_on_base(check))
    elif pull.merge_state == "blocked" and not rules.merge_queue:
        landing = landing.but(refusal=merging.PROTECTED)  # even where the App could bypass it
    elif scene.snapshot.was_tried(merge):
        landing = landing.but(refusal=scene.snapshot.refused.get(merge, ""))
    elif _was_tried(run.landing, landing):
        return ()
    else:
        # One at a time: the next PR must be verified on the base that this merge makes.
        return merge, Save(reserves=True)
    return (Save(run.but(landing=landing)),) if landing != run.landing else ()


def _was_tried(last: Landing | None, now: Landing) -> bool:
    if not last or last.head != now.head:
        return False
    return not last.refusal or now.merge_state == last.merge_state
