name: ksztau

services:
  ksztau:
    image: ksztau:cpu
    platform: linux/amd64
    pull_policy: never  # The name is not ours in any registry.
    build:
      context: ..
      dockerfile: docker/Dockerfile
    # The port is the same inside and out, so one client.toml serves the host and the health check.
    command:
      - ksztau-server
      - --listen=0.0.0.0:${KSZTAU_PORT:-7450}
      - --advertise=127.0.0.1:${KSZTAU_PORT:-7450}
    ports:
      - 127.0.0.1:${KSZTAU_PORT:-7450}:${KSZTAU_PORT:-7450}
    volumes:
      - data:/data
    tmpfs:
      - /tmp
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    restart: unless-stopped
    stop_grace_period: 1m

volumes:
  data:
