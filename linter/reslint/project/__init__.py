"""A whole run, from a root folder and a config. The commands and `reslint.api` call it.

Start at `project.py`, which finds the targets and reads them; `assemble.py` joins what was read
into clusters. `check.py`, `hook.py`, `simulation/` and `init/` are each the work of one command.
A run on some targets also loads their `neighbours`. `history/` is the baseline and `--base`.
"""
