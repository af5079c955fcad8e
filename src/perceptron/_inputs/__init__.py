"""The door: users' data and options are checked here, once."""
