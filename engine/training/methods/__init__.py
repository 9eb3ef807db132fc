"""One file for each way to learn. `registry` has their titles, and `recipes` sets them up."""
