# Put synvault.toml and its certificates in ./config, readable by user 65532: see
# docs/fleet.md. Run commands with: docker compose exec central synvault status
services:
  central:
    build:
      context: ../..
      dockerfile: deploy/docker/Dockerfile
    hostname: central
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports:
      - "4222:4222"
      - "127.0.0.1:8420:8420"
    volumes:
      - state:/var/lib/synvault
      - ./config:/etc/synvault:ro

volumes:
  state:
