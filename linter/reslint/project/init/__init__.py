"""`reslint init`: a first config for a folder. Start at `new_config.py`."""
