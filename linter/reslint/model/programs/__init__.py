"""What a manifest shows of the program that a container runs."""
