"""Trains the pointer network of `clonegate locate`."""
