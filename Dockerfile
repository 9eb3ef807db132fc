FROM python:3.11-slim

COPY . /source
RUN pip install --no-cache-dir '/source[postgres]' \
    && useradd --create-home --uid 1000 wardlens \
    && install -d -o wardlens -g wardlens -m 700 /data

USER wardlens
ENV WARDLENS_WORKSPACE=/data/workspace HF_HOME=/data/downloads PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8501

# Nothing is served without sign-in, so a healthy server is one that refuses.
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8501, timeout=5); c.request('GET', '/'); raise SystemExit(c.getresponse().status != 401)"]

CMD ["wardlens", "serve", "--sample", "--no-browser", "--host", "0.0.0.0", "--in-container"]
