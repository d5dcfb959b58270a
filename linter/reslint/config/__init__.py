"""The profile, `.reslint.yaml` and the flags, turned into the settings of each target."""
