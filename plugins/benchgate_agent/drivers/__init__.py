"""Scripts that run inside a jail, where benchgate itself may not be importable."""
