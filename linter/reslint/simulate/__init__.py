"""What the scheduler and the controllers may do with a release, and how many pods that leaves.

Start at `simulator.py`, which gives each workload an `Outcome` (`outcome.py`) and a verdict
(`verdict.py`). An outcome's drain and rollout are in `operations.py`. `quorum.py`, `several.py` and
`upgrade.py` put further questions to the simulator, and `compare.py` tells what a change makes
worse. `application/` adds what each workload needs. Below them, each folder imports only from
those that this list has before it:

- `inputs/` reads the constraints of each workload, and finds the other pods that they select.
- `scheduling/` finds every placement of a problem: `filters/` mirrors the scheduler's plugins,
  `search.py` tries every order of pods, and `bounds.py` has closed forms for any size.
- `cluster/` poses each workload's problem, given the requests, quotas and priorities of the rest.
- `events/` plays drains, rollouts, scale-downs and recovery.

Throughout, a range may be wider than the truth, but never narrower.
"""
