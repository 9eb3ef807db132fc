"""Choosing the state of a finding."""

import streamlit as st

from engine.datasets.curation.findings import NOT_READ, State

STATES: dict[str, State | None] = {state.value: state for state in State} | {NOT_READ: None}


def choose_state(key: str) -> State | None:
    return STATES[st.selectbox("It is", STATES, key=key)]
