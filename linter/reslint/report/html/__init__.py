"""One self-contained page, where the reader picks a failure and sees what stays up."""
