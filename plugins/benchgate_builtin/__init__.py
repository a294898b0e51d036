"""What makes the core a tool: one subpackage for each hook or job. None is a public API."""
