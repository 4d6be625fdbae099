"""From a snapshot to actions. Start at `decide`, which calls these in order:

intake    labels and commands: `request`, `claim`, `reading`, `commands`, `preview`, `reviewing`
advance   each run's next move
            people and the base: `ending`, `steering`, `moving`, `landing`
            one task: `scouting`, `publish`, `judging` (with `evidence`, `ci`), `conclude`
            lanes: `conduct`, `lanes`, `integration`, `board`, `checkpoints`
start     whose turn it is: `standing` (with `obstacles`, `holds`, `foundation`, `budget`), then `build`
triage, lineup, present

`records` are what is stored, `questions` what a rule may ask, and `actions` what it may answer.
"""
