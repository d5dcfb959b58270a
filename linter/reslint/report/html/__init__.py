"""One self-contained page, where the reader picks a failure and sees what stays up.

`content.py` works out every answer, and `page.py` fills in `templates/`.
"""
