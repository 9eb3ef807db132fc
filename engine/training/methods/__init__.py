"""One file for each way to learn. `recipes` names them."""
