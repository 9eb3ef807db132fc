"""From a run's mistakes to decisions about them, and on to the next run."""
