"""Decides which fixes to make, and proves that none of them makes anything worse.

Start at `planner`, which tries the fixes on objects in memory. `regressions` judges each attempt,
and `subsets` chooses the next. For a release that is rendered, `changes` turns the plan into the
fields that it should come to have, and `trials` renders a backend's candidates until it has them.
"""
