"""Tests reslint against a real Kubernetes control plane. Development code: not in the wheel.

`__main__.py` has the commands. `recorder.py` brings a case up (`cluster.py`), puts it through the
`trials/` and writes what it sees. `compare.py` holds the simulator to that.
"""
