FROM python:3.11-slim

# A build sees no GPU. For a container that will have one: --build-arg GPU=yes
ARG GPU=no
COPY . /source
RUN ([ "$GPU" = yes ] || PIP_NO_CACHE_DIR=1 python /source/tools/cpu_torch.py) \
    && pip install --no-cache-dir '/source[fastsam,postgres]' \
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
