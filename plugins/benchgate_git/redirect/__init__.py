"""This folder goes first on PYTHONPATH for processes that must run another commit's code."""
