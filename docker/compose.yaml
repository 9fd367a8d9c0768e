# Copy example.env to .env and fill it in. Then, in this folder: docker compose up --build --detach
name: ssdd

x-service: &service
  restart: unless-stopped
  logging: {driver: local} # which rotates

x-site: &site
  <<: *service
  build: {context: .., dockerfile: docker/Dockerfile}
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["home:/var/lib/ssdd"]
  # Nothing waits for a healthy `web`: after a long stop, it is unhealthy until the workers catch up.
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}
  healthcheck:
    test: [CMD, ssdd-server, health]
    interval: 60s
    timeout: 30s
    start_period: 60s
  environment:
    DATABASE_URL: postgres://ssdd@postgres:5432/ssdd
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    REDIS_URL: redis://redis:6379/0
    SSDD_DATA: /data
    SSDD_SITE_URL: https://${SSDD_DOMAIN:?set it in docker/.env}
    SSDD_DAILY_QUOTA: ${SSDD_DAILY_QUOTA:-}
    SSDD_HOURLY_REFUSALS: ${SSDD_HOURLY_REFUSALS:-}
    SSDD_JOB_MEMORY_MB: ${SSDD_JOB_MEMORY_MB:-}
    SSDD_JOB_SECONDS: ${SSDD_JOB_SECONDS:-}
    SSDD_MODEL_CORES: ${SSDD_MODEL_CORES:-}
    SSDD_MODEL_MB: ${SSDD_MODEL_MB:-}
    SSDD_MODEL_MEMORY_MB: ${SSDD_MODEL_MEMORY_MB:-}
    SSDD_MODEL_NICENESS: ${SSDD_MODEL_NICENESS:-}
    SSDD_MODEL_QUOTA: ${SSDD_MODEL_QUOTA:-}
    SSDD_MODEL_SECONDS: ${SSDD_MODEL_SECONDS:-}
    SSDD_PROCESSES: ${SSDD_PROCESSES:-}
    SSDD_RUN_REFERENCES: ${SSDD_RUN_REFERENCES:-}
    EMAIL_URL: ${EMAIL_URL:-}
    EMAIL_FROM: ${EMAIL_FROM:-}
    S3_BUCKET: ${S3_BUCKET:-}
    S3_ENDPOINT_URL: ${S3_ENDPOINT_URL:-}
    AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:-}
    AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:-}
    AWS_DEFAULT_REGION: ${AWS_DEFAULT_REGION:-us-east-1}

services:
  web:
    <<: *site
    command: [serve, --no-worker, --no-sweep]
    volumes:
      - home:/var/lib/ssdd
      - type: bind
        source: ${SSDD_DATA:?set it in docker/.env}
        target: /data
        read_only: true
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 30s
      timeout: 10s
      start_period: 120s

  worker:
    <<: *site
    command: [worker]

  sweep:
    <<: *site
    command: [sweep]

  postgres:
    <<: *service
    image: postgres:17
    shm_size: 256mb
    environment:
      POSTGRES_USER: ssdd
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, ssdd]
      interval: 5s
      start_period: 60s

  redis:
    <<: *service
    image: redis:7
    command: [redis-server, --save, ""] # it holds only wake-ups
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 30s

  proxy:
    <<: *service
    image: caddy:2
    ports: ["80:80", "443:443"]
    environment:
      SSDD_DOMAIN: ${SSDD_DOMAIN:?set it in docker/.env}
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    depends_on: [web]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 30s

volumes:
  home:
  postgres:
  certificates:
