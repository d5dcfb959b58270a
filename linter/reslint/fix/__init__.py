"""Turns the fixes that findings carry into changes to files, and proves each before keeping it."""
