"""Sets the releases that a repository declares against the targets that a run judges."""
