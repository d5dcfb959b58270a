"""A whole run, from a root folder and a config. The commands and `reslint.api` call it."""
