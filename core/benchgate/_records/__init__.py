"""Scorecards, verdicts and the numbers between them. All of it is pure."""
