# Two nodes behind nginx, on PostgreSQL and NATS. See docs/operations.md.

x-node: &node
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  depends_on:
    postgres: { condition: service_healthy }
    nats: { condition: service_healthy }

x-settings: &settings
  GAMESERVER_DATABASE: postgresql://gameserver@postgres/gameserver
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a secret}
  GAMESERVER_NATS: nats://gameserver:${NATS_PASSWORD:?set it to a secret of letters and digits}@nats:4222
  GAMESERVER_TRUSTED_PROXIES: 172.28.88.10
  GAMESERVER_OPERATOR_TOKEN: ${OPERATOR_TOKEN:-}
  GAMESERVER_CORS_ORIGINS: ${CORS_ORIGINS:-}

services:
  postgres:
    image: postgres:15-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: gameserver
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, gameserver]
      interval: 5s

  nats:
    image: nats:2.10-alpine
    restart: unless-stopped
    command: [nats-server, --user, gameserver, --pass, "${NATS_PASSWORD}", --http_port, "8222"]
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:8222/healthz"]
      interval: 5s

  node1:
    <<: *node
    environment:
      <<: *settings
      GAMESERVER_NODE_NAME: node1
    networks:
      default: { ipv4_address: 172.28.88.11 }

  node2:
    <<: *node
    environment:
      <<: *settings
      GAMESERVER_NODE_NAME: node2
    networks:
      default: { ipv4_address: 172.28.88.12 }

  nginx:
    image: nginx:stable-alpine
    restart: unless-stopped
    ports:
      - ${LISTEN:-127.0.0.1:8080}:8080
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nginx.conf:ro
    ulimits:
      nofile: 65536
    depends_on:
      node1: { condition: service_healthy }
      node2: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:8080/healthz"]
      interval: 5s
    networks:
      default: { ipv4_address: 172.28.88.10 }

# Fixed addresses: nginx looks a node up only as it starts, and the nodes trust nginx alone.
networks:
  default:
    ipam:
      config:
        - { subnet: 172.28.88.0/24, ip_range: 172.28.88.128/25 }

volumes:
  database:
