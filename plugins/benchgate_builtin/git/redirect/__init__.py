"""This folder goes first on PYTHONPATH for processes that must run one commit's code.

Any Python from 3.9 on may load it, so it uses the standard library alone.
"""
