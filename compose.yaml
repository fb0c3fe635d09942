# Three servers on three NATS nodes, behind one address. See docs/cluster.md.
#
#   SETMEET_TOKEN=… NATS_PASSWORD=… docker compose up --build
name: setmeet

x-nats: &nats
  image: nats:2.15
  restart: unless-stopped
  environment:
    NATS_PASSWORD: '"${NATS_PASSWORD:?choose a password of letters and digits for NATS}"'
  configs: [{ source: nats, target: /nats.conf }]

x-replica: &replica
  build: .
  restart: unless-stopped
  depends_on: [nats1, nats2, nats3]
  environment:
    SETMEET_TOKEN: ${SETMEET_TOKEN:?choose a token for the servers}
    SETMEET_NATS_MAX_BYTES: ${SETMEET_NATS_MAX_BYTES:-5GB} # a node allows three quarters of its free disk
    SETMEET_NATS: setmeet:${NATS_PASSWORD}@nats1,setmeet:${NATS_PASSWORD}@nats2,setmeet:${NATS_PASSWORD}@nats3

services:
  nats1: { <<: *nats, command: --config /nats.conf --name nats1, volumes: ["nats1:/data"] }
  nats2: { <<: *nats, command: --config /nats.conf --name nats2, volumes: ["nats2:/data"] }
  nats3: { <<: *nats, command: --config /nats.conf --name nats3, volumes: ["nats3:/data"] }
  replica1: *replica
  replica2: *replica
  replica3: *replica
  balancer:
    image: caddy:2
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    configs: [{ source: balancer, target: /etc/caddy/Caddyfile }]

configs:
  nats:
    content: |
      jetstream { store_dir: /data, sync_interval: always }
      authorization { user: setmeet, password: $$NATS_PASSWORD }
      cluster {
        name: setmeet
        listen: 0.0.0.0:6222
        routes: [nats://nats1:6222, nats://nats2:6222, nats://nats3:6222]
        ping_interval: 1s
      }
  balancer:
    content: |
      {
        admin off
      }
      :8080 {
        reverse_proxy replica1:8080 replica2:8080 replica3:8080 {
          health_uri /healthz
          health_interval 2s
          lb_try_duration 5s
        }
      }

volumes:
  nats1:
  nats2:
  nats3:
