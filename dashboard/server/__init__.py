"""The web server: the sign-in gate, image routes and headers around Streamlit."""
