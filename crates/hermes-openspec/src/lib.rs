//! OpenSpec tools, CLI passthrough and upstream skills for agents.
