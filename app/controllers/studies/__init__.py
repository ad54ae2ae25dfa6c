"""Running a study: each trial is one session of the folding loop."""
