# Skysite for an institution. docs/operations.md says what .env and tls/ need.
name: skysite

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local }

x-skysite: &skysite
  <<: *service
  build: .
  init: true
  environment:
    DATABASE_URL: postgres://skysite:${POSTGRES_PASSWORD:?Set it in .env}@database:5432/skysite
    REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@broker:6379/0
    SKYSITE_SECRET_KEY: ${SKYSITE_SECRET_KEY:?Set it in .env}
    SKYSITE_URL: ${SKYSITE_URL:?Set it in .env, such as https://skysite.example.org}
    SKYSITE_BEHIND_PROXY: "true"
    SKYSITE_FILE_STORE: ${SKYSITE_FILE_STORE:-/files}
    SKYSITE_S3_ENDPOINT: ${SKYSITE_S3_ENDPOINT:-}
    AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:-}
    AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:-}
    # A variable without a value is passed on only if it is set.
    AWS_DEFAULT_REGION:
    HTTP_PROXY:
    HTTPS_PROXY:
    # The web server's health check must not go through the proxy.
    NO_PROXY: 127.0.0.1,localhost${NO_PROXY:+,${NO_PROXY}}
    SKYSITE_WEIGHTS_DIR: ${WEIGHTS:+/weights}
    SKYSITE_EMAIL_URL: ${SKYSITE_EMAIL_URL:-}
    SKYSITE_EMAIL_FROM: ${SKYSITE_EMAIL_FROM:-}
    SKYSITE_METRICS_TOKEN: ${SKYSITE_METRICS_TOKEN:-}
    SKYSITE_ALLOWED_HOSTS: ${SKYSITE_ALLOWED_HOSTS:-}
    SKYSITE_LOG_LEVEL: ${SKYSITE_LOG_LEVEL:-}
    HF_ENDPOINT: ${HF_ENDPOINT:-https://huggingface.co}
    SKYSITE_FOLDER_ROOTS: /cameras
  volumes:
    - data:/data
    - ${FILES:-files}:/files
    - downloads:/home/skysite/.cache
    - ${CAMERAS:-cameras}:/cameras:ro
    - ${WEIGHTS:-weights}:/weights:ro
  depends_on:
    database: { condition: service_healthy }
    broker: { condition: service_healthy }
  healthcheck:
    test: [CMD, skysite, health]
    interval: 30s
    start_period: 2m

services:
  proxy:
    <<: *service
    image: nginxinc/nginx-unprivileged:1.30.6-alpine
    user: "101"
    ports: ["${HTTPS_PORT:-443}:8443"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/nginx.conf:ro"]
    secrets: [certificate, key]
    depends_on:
      # A full disk makes the web server unhealthy, and people must still reach it.
      web: { condition: service_started }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/"]

  web:
    <<: *skysite
    command: web --bind 0.0.0.0:8000 --processes ${WEB_PROCESSES:-4}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 10m

  scheduler:
    <<: *skysite
    command: scheduler

  quick:
    <<: *skysite
    command: worker --queue quick

  bulk:
    <<: *skysite
    command: worker --queue bulk

  training:
    <<: *skysite
    command: worker --queue training
    shm_size: 2gb

  gpu:
    <<: *skysite
    profiles: [gpu]
    # A named container can't be scaled, which keeps it to one worker on its GPU.
    container_name: skysite-gpu
    command: worker --queue training --queue bulk --gpu 0
    shm_size: 8gb
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, device_ids: ["${GPU:-0}"], capabilities: [gpu] }]

  database:
    <<: *service
    image: postgres:17.12-bookworm
    user: postgres
    command: postgres -c max_connections=200
    environment:
      POSTGRES_USER: skysite
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    ports: ["${WORKERS_ADDRESS:-127.0.0.1}:5432:5432"]
    volumes: ["database:/var/lib/postgresql/data"]
    shm_size: 1gb
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, skysite]
      interval: 3s
      retries: 30

  # It holds nothing that the sweep can't send again, so it keeps nothing on disk.
  broker:
    <<: *service
    image: redis:8.10.2-alpine
    user: redis
    command: [redis-server, --save, "", --maxmemory-policy, noeviction, --requirepass, "${REDIS_PASSWORD:?Set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env}
    ports: ["${WORKERS_ADDRESS:-127.0.0.1}:6379:6379"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 3s
      retries: 30

secrets:
  certificate: { file: ./tls/certificate.pem }
  key: { file: ./tls/key.pem }

volumes:
  cameras:
  data:
  database:
  downloads:
  files:
  weights:
