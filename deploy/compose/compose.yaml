# `make up` builds the images, writes .env and starts this. See docs/deployment.md.
name: faceplate

x-confined: &confined
  env_file: .env
  pull_policy: never
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging: {driver: json-file, options: {max-size: 50m}}

x-service: &service
  <<: *confined
  init: true
  # A volume, and not memory, since uploads are unpacked there.
  volumes: [/tmp]
  environment:
    FACEPLATE_RENDERER: renderer:50051
    FACEPLATE_LABELER: labeler:50052
    FACEPLATE_PROBE_PORT: 50050
    FACEPLATE_METRICS_PORT: 9464
  healthcheck:
    test: [CMD, python, /opt/faceplate/check_health.py]
    interval: 15s
    timeout: 10s
    # On a GPU, a renderer first times its engines.
    start_period: 150s

services:
  minio:
    <<: *confined
    profiles: [minio]
    image: ${MINIO_IMAGE:-faceplate-minio:${IMAGE_TAG:-local}}
    pull_policy: missing
    command: [server, --quiet, /data]
    environment: {HOME: /tmp, MINIO_BROWSER: "off", MINIO_UPDATE: "off"}
    tmpfs: [/tmp]
    volumes: [store:/data]
    healthcheck:
      test: [CMD, mc, ready, local]
      interval: 15s
      timeout: 10s
      start_period: 60s

  renderer:
    <<: *service
    image: faceplate-renderer:${IMAGE_TAG:-local}
    ports: [127.0.0.1:50051:50051, 127.0.0.1:9451:9464]

  labeler:
    <<: *service
    image: faceplate-labeler:${IMAGE_TAG:-local}
    ports: [127.0.0.1:50052:50052, 127.0.0.1:9452:9464]

  trainer:
    <<: *service
    image: faceplate-trainer:${IMAGE_TAG:-local}
    ports: [127.0.0.1:50053:50053, 127.0.0.1:9453:9464]

  detector:
    <<: *service
    image: faceplate-detector:${IMAGE_TAG:-local}
    ports: [127.0.0.1:50054:50054, 127.0.0.1:9454:9464]

volumes:
  store:
