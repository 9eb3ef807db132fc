# `docker compose up` is one server on SQLite. docs/deployment.md says how to start the
# `department` profile, which adds PostgreSQL and more workers.
x-wardlens: &wardlens
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    WARDLENS_DATABASE_URL: ${POSTGRES_PASSWORD:+postgresql://wardlens@postgres/wardlens}
    PGPASSWORD: ${POSTGRES_PASSWORD:-}
  depends_on:
    postgres: { condition: service_healthy, required: false }
  volumes:
    - data:/data
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  wardlens:
    <<: *wardlens
    ports:
      - "127.0.0.1:8501:8501" # the host's loopback only

  worker:
    <<: *wardlens
    profiles: [department]
    command: [wardlens, worker]
    healthcheck: { disable: true }
    deploy: { replicas: 2 }

  postgres:
    image: postgres:17
    profiles: [department]
    restart: unless-stopped
    environment:
      POSTGRES_USER: wardlens
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, wardlens]
      interval: 5s
    volumes:
      - database:/var/lib/postgresql/data

volumes:
  data:
  database:
