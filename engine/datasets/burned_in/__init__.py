"""Text in an image's pixels: `search` looks for it, and `gate` keeps such images from leaving."""
