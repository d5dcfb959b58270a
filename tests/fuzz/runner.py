"""The command line that the fuzzers share."""

import argparse
import time


def run(fuzz):
    """`fuzz(seed)` checks one input at each step, and yields how many it has checked."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    deadline = time.monotonic() + args.seconds
    count = next(count for count in fuzz(args.seed) if time.monotonic() > deadline)
    print(f"{count} inputs, no failure")
