# Blindreview on PostgreSQL and Redis. It reads its secrets and address from .env: see docs/operator.md.

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  # For the optional settings, such as a bucket for uploads.
  env_file: .env
  environment:
    BLINDREVIEW_URL: ${BLINDREVIEW_URL:-http://localhost:8000}
    BLINDREVIEW_SECRET_KEY: ${BLINDREVIEW_SECRET_KEY:?Put BLINDREVIEW_SECRET_KEY in .env}
    DATABASE_URL: postgresql://blindreview@postgres/blindreview
    # Outside the URL, so that it may hold any character.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    REDIS_URL: redis://redis:6379/0
  # Uploads, unless they are in a bucket.
  volumes:
    - data:/data
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  # Migrates, and until the site has an admin prints the link that creates one.
  migrate:
    <<: *app
    command: blindreview setup
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *app
    command: gunicorn reviewapp.wsgi --bind 0.0.0.0:8000 --workers ${WEB_WORKERS:-4} --threads 8 --timeout 120 --log-level warning
    ports:
      - ${BLINDREVIEW_BIND:-127.0.0.1:8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *app
    command: blindreview worker --no-scheduler
    healthcheck:
      test: [CMD-SHELL, "celery --app reviewapp.celery inspect ping --timeout 10 --destination celery@$$(hostname)"]
      interval: 60s
      start_period: 30s

  scheduler:
    <<: *app
    command: celery --quiet --app reviewapp.celery beat

  postgres:
    image: postgres:17
    restart: unless-stopped
    # Each web and worker process has a pool of up to 24 connections. By default the log would quote rows.
    command: postgres -c max_connections=300 -c log_error_verbosity=terse -c log_min_error_statement=panic
    shm_size: 256mb
    environment:
      POSTGRES_USER: blindreview
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, blindreview]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7
    restart: unless-stopped
    # It keeps nothing: jobs live in PostgreSQL, and the scheduler's sweep sends them again.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
