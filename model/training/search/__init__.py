"""Trains the networks of `clonegate search`."""
