"""From cells' rows to tables, and from those to a run's folder."""
