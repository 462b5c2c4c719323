# Two replicas on PostgreSQL, behind nginx at http://localhost:8000. In this directory:
#
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 16)" > .env
#   docker compose up --detach --build
#   docker compose exec hub-1 agent-bridge token link

x-hub: &hub
  build: ../..
  restart: unless-stopped
  environment:
    # Plain text, because this network is private to these containers.
    BRIDGE_DATABASE_URL: postgres://bridge:${POSTGRES_PASSWORD:?put it in .env}@postgres/bridge?sslmode=disable
    BRIDGE_PUBLIC_URL: ${BRIDGE_PUBLIC_URL:-http://localhost:8000}
  depends_on:
    postgres:
      condition: service_healthy

services:
  hub-1: *hub
  hub-2: *hub

  nginx:
    image: nginx:1.28
    restart: unless-stopped
    ports:
      - "8000:8000"
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
    ulimits:
      nofile: 81920
    depends_on:
      - hub-1
      - hub-2

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: bridge
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=bridge]
      interval: 2s
      retries: 30

volumes:
  postgres:
