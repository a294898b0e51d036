"""All that talks to a model server: the client, its limiter, its cache, and the gateway."""
