# Settings are read from .env and examen.yaml in this folder at each start. See docs/deployment.md.
services:
  examen:
    build: .
    image: examen
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    volumes:
      - .:/examen
      # SQLite's write-ahead log is unsafe on the bind mounts of Docker Desktop.
      - data:/examen/data
    extra_hosts:
      - host.docker.internal:host-gateway
    # For the launcher and for passing on signals. Examen itself runs with no capability.
    cap_drop: [ALL]
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID]
    security_opt:
      - no-new-privileges
    logging:
      driver: json-file
      options:
        max-size: 10m

volumes:
  data:
