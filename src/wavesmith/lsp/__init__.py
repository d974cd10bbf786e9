"""The language server. `server` speaks the protocol, `session` keeps the readings current, and the rest answer."""
