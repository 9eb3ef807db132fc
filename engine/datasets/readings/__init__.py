"""Shared readings: setting one up, each reader's turns, adjudication, and the truth they give."""
