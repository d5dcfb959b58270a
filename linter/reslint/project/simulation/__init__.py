"""`reslint simulate`: what one chosen failure leaves of each workload. Start at `run.py`."""
