"""Runs other programs within limits (`process.py`), and masks what they print (`stderr.py`).

`git.py` asks git about the work tree, `git_changes.py` about a commit that the hook checks, and
`checkout.py` copies an earlier commit for `--base`.
"""
