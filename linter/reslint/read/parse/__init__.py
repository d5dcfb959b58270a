"""YAML and JSON, parsed as kubectl and Helm parse them.

`span.py` cuts a stream into documents. `yaml_document.py` parses one: `events.py` runs the C
parser, and `construct.py` and `scalars.py` make the data. `crd.py` and `lines.py` only save time.
"""
