"""All that talks to a model server: the client, its limiter and cache, and the gateway."""
