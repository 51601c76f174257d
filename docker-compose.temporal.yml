# Temporal on Postgres, its web UI, and a Paraph worker. `make up` starts them.
# Nothing here authenticates its clients, so every port is on loopback, and the
# worker takes names on trust: any user of this machine can approve, under any name.
# The inbox opens by the link that `make up` prints, which is in the worker's log too.
#
# Settings go in .env, which `make up` creates. The worker gets all of them, so
# a graph's ${NAME} variables and model keys belong there too.
#
#   POSTGRES_PASSWORD   generated; Postgres keeps the one it first started with
#   PARAPH_GRAPHS       the folder of graphs to serve (default ./examples)
#   PARAPH_APPROVERS    a roster as the worker sees it, such as /graphs/team/roster.yaml (default none)
#   TEMPORAL_PORT, TEMPORAL_UI_PORT, POSTGRES_PORT, PARAPH_INBOX_PORT, PARAPH_METRICS_PORT
#
# To add Presidio, set PRESIDIO_IMAGE to the analyzer image that its project
# publishes, COMPOSE_PROFILES=presidio and PARAPH_PRESIDIO_URL=http://presidio:3000.
name: paraph

x-password: &password ${POSTGRES_PASSWORD:?run `make up`, which generates it into .env}

x-one-shot: &one-shot
  image: temporalio/admin-tools:1.31.0
  restart: on-failure:3
  volumes:
    - ./deploy/temporal:/deploy:ro

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: paraph
      POSTGRES_PASSWORD: *password
      POSTGRES_DB: paraph # the ledger; temporal-schema adds Temporal's databases
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5433}:5432
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which stays closed while the image sets up a new database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=paraph]
      interval: 2s
      retries: 60

  temporal-schema:
    <<: *one-shot
    entrypoint: [/bin/sh, /deploy/schema.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: paraph
      SQL_PASSWORD: *password
    depends_on:
      postgres: {condition: service_healthy}

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: paraph
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /deploy/dynamicconfig.yaml
    ports:
      - 127.0.0.1:${TEMPORAL_PORT:-7233}:7233
    volumes:
      - ./deploy/temporal:/deploy:ro
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 2s
      retries: 60
    depends_on:
      temporal-schema: {condition: service_completed_successfully}

  temporal-namespace:
    <<: *one-shot
    entrypoint: [/bin/sh, /deploy/namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: default
    depends_on:
      temporal: {condition: service_healthy}

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_CSRF_COOKIE_INSECURE: "true" # plain HTTP, on loopback
      TEMPORAL_DISABLE_NEWS_FETCH: "true"
    ports:
      - 127.0.0.1:${TEMPORAL_UI_PORT:-8233}:8080
    depends_on:
      temporal: {condition: service_healthy}

  worker:
    build: .
    restart: unless-stopped
    init: true # reaps what exec tools leave behind
    stop_grace_period: 1m # time to finish tool calls in flight
    env_file:
      - {path: .env, required: false}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: default
      PARAPH_APPROVERS: ${PARAPH_APPROVERS:-none}
      PARAPH_HOME: /var/lib/paraph
      PARAPH_INBOX_LISTEN: :8080
      PARAPH_INBOX_URL: ${PARAPH_INBOX_URL:-http://127.0.0.1:${PARAPH_INBOX_PORT:-8234}}
      PARAPH_LEDGER: postgres://paraph@postgres:5432/paraph?sslmode=disable
      PARAPH_TEMPORAL_UI_URL: http://127.0.0.1:${TEMPORAL_UI_PORT:-8233}
      PGPASSWORD: *password
    ports:
      - 127.0.0.1:${PARAPH_INBOX_PORT:-8234}:8080
      - 127.0.0.1:${PARAPH_METRICS_PORT:-9464}:9464
    volumes:
      - keys:/var/lib/paraph
      - {type: bind, source: "${PARAPH_GRAPHS:-./examples}", target: /graphs, read_only: true}
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9464/healthz"]
      interval: 5s
      retries: 12
    depends_on:
      postgres: {condition: service_healthy}
      temporal-namespace: {condition: service_completed_successfully}

  presidio:
    profiles: [presidio]
    image: ${PRESIDIO_IMAGE:-presidio-analyzer}
    restart: unless-stopped

volumes:
  postgres:
  keys: # back this up: without the data key, the ledger's vault cannot be read
