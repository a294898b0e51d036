"""The project's configuration, as the working tree or a policy's commit has it."""

import lazy_loader

# The names are those of `__init__.pyi`, so that a command which only wants prices loads no git.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
