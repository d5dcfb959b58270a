"""Bytes, files and folders, turned into documents that know their lines.

Start at `document.py`: every later layer works on its `Document` and `Field`. `stream.py` makes
them from bytes, through `encoding.py`, `parse/` and `objects.py`; `mapping.py` does so for a file
that is no manifest. `root.py`, `files.py` and `folders.py` reach the disk.

Three files read the text inside a field: `addresses.py` and `words.py` find the hosts that it
names, and `secrets.py` says whether it may be shown.
"""
