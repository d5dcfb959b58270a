"""Bytes, files and folders, turned into documents that know their lines."""
