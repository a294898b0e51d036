"""The hooks, the base classes of what they give, and the registry of plugins."""
