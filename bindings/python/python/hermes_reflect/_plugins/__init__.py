"""The Hermes Agent plugins. They detect the host's features, never its version."""
