"""A contest: its file, its schedule, its list of teams and its standings. The routes are in `http`."""
