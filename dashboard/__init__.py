"""What a person touches: the pages and the command. No model or metric code."""
