"""Trains clonegate's model on features that the binary writes."""
