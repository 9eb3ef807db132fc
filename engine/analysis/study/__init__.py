"""A reader study and its write-up: agreement, sample size, flow, cohort, truth and checklist."""
