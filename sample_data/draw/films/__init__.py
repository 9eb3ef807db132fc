"""Drawn chest films, some of them with pneumonia."""
