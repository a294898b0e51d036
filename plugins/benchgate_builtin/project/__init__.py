"""The project's configuration, as the working tree or a policy's commit has it."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from ._config import Config, Gate, config_option, read_config, texts_in
    from ._policy import Project, Version, open_project, policy_option
    from ._prices import prices_for, project_prices

__all__ = [
    "Config",
    "Gate",
    "Project",
    "Version",
    "config_option",
    "open_project",
    "policy_option",
    "prices_for",
    "project_prices",
    "read_config",
    "texts_in",
]
__getattr__, _, _ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "_config": ["Config", "Gate", "config_option", "read_config", "texts_in"],
        "_policy": ["Project", "Version", "open_project", "policy_option"],
        "_prices": ["prices_for", "project_prices"],
    },
)
