"""`reslint lsp`: a language server, which judges files as they are typed.

`server.py` speaks the protocol, and hands each edit to `session.py`. That finds the file's project
and releases (`scope.py`), checks them (`judgement.py`), and publishes the `diagnostics.py`.
`hover.py` and `actions.py` answer from the last judgement.
"""
