# `make images` builds this from the repository's root.
ARG BASE=python:3.11-slim-bookworm
FROM ${BASE}
WORKDIR /opt/faceplate
COPY scripts/system-packages ./
RUN ./system-packages blender && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml constraints.txt scripts/install-in-image ./
RUN ./install-in-image dependencies renderer

COPY LICENSE README.md scripts/check_health.py ./
COPY faceplate faceplate
COPY services/renderer services/renderer
RUN ./install-in-image source

ENV PATH=/opt/venv/bin:$PATH
# bpy brings its GPU kernels, so one image serves both devices. OptiX and EGL come with the driver's `graphics` part.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility
USER 10001:10001
ENTRYPOINT ["faceplate"]
CMD ["serve", "renderer", "--listen", "0.0.0.0:50051"]
