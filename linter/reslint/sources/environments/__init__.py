"""Sets apart the copies of an object that are never applied together, as in `prod/` and `staging/`.

`split.py` does so within a target. It and `project/alternatives.py`, which does so between targets,
leave it to `alternatives.py` to form each `combination.py` of sides. `pairing.py` matches the sides
by their names, and `names.py` knows what a name says of an environment. `split.py` gets the
names from `path_names.py`, and the Namespaces of an environment from `namespace_copies.py`.
"""
