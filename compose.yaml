# One server, behind a proxy with HTTPS. docs/deployment.md says what goes in .env.
name: studyplatform

x-app: &app
  build:
    context: .
    args: [PIP_EXTRA_INDEX_URL]
  env_file: .env
  environment:
    DATABASE_URL: postgres://studyplatform:${POSTGRES_PASSWORD:?Set it in .env}@postgres/studyplatform
    CELERY_BROKER_URL: redis://redis:6379/0
  volumes: [data:/data]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  init: true
  restart: unless-stopped

# These start after `web`, so that it alone fills the new volume and migrates the database.
x-background: &background
  <<: *app
  depends_on:
    web: {condition: service_healthy}

services:
  web:
    <<: *app
    # On loopback alone, since the site believes the proxy's X-Forwarded headers.
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 5m

  # Payments and reports have a worker of their own, so that they never wait for a training.
  worker:
    <<: *background
    command: studyplatform worker --queue default

  training-worker:
    <<: *background
    command: studyplatform worker --queue training --jobs 1

  gpu-worker:
    <<: *background
    command: studyplatform worker --queue training --jobs 1
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  scheduler:
    <<: *background
    command: studyplatform scheduler

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: studyplatform
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, which opens only once the first start has made the database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, studyplatform]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  # It keeps nothing: jobs are rows in PostgreSQL, and the scheduler resends lost messages.
  redis:
    image: redis:7
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    restart: unless-stopped

volumes:
  data:
  postgres:
