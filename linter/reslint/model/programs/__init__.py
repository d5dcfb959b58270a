"""What a manifest shows of the program that a container runs. Start at `process.py`."""
