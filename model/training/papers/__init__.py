"""The networks of three papers on clone detection, and their protocols."""
