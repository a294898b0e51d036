"""The cases that ship with benchgate. Data only."""
