"""Studies, protocols, plugins, and the runner that turns them into tables."""
