"""The controllers that deploy releases, and have no folder of their own."""
