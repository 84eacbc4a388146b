# Adds three NATS servers and two workers, and leaves the node to receive and deliver. In this folder:
#
#   ./make-secrets
#   docker compose --file compose.yaml --file compose.cluster.yaml up --build --detach
#
# On one machine it only shows the set-up. To outlast the loss of a machine, give each NATS server its own.

x-nats-client: &nats-client
  DENTINEL_NATS_URL: tls://nats1:4222,tls://nats2:4222,tls://nats3:4222
  DENTINEL_NATS_USERNAME: dentinel
  DENTINEL_NATS_PASSWORD: ${NATS_PASSWORD:?run ./make-secrets first}
  DENTINEL_NATS_TLS_CA: /etc/nats-ca.pem
  DENTINEL_NATS_REPLICAS: "3"

x-nats-server: &nats-server
  image: nats:2.15-alpine
  restart: unless-stopped
  working_dir: /etc/nats

services:
  node:
    environment:
      <<: *nats-client
      DENTINEL_ANALYSIS_WORKERS: "0"
    volumes:
      - &ca ./cluster/secrets/ca.pem:/etc/nats-ca.pem:ro

  worker:
    # The node's image: a worker of another release or model gets no jobs.
    image: dentinel
    pull_policy: never
    depends_on: [node]
    command: [worker]
    restart: unless-stopped
    deploy: {replicas: 2}
    environment: *nats-client
    volumes: [*ca]
    read_only: true
    # Twice the largest scan. Patient data stays in memory.
    tmpfs: ["/tmp:size=2g"]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 45s

  nats1:
    <<: *nats-server
    command: [--config, nats.conf, --name, nats1]
    volumes: [./cluster:/etc/nats:ro, nats1:/data]
  nats2:
    <<: *nats-server
    command: [--config, nats.conf, --name, nats2]
    volumes: [./cluster:/etc/nats:ro, nats2:/data]
  nats3:
    <<: *nats-server
    command: [--config, nats.conf, --name, nats3]
    volumes: [./cluster:/etc/nats:ro, nats3:/data]

volumes:
  nats1:
  nats2:
  nats3:
