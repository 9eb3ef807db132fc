"""The pages for a phone: plain ES modules in `code/`, outside Streamlit, and their routes."""
