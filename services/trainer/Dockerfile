# `make images` builds this from the repository's root.
ARG BASE=python:3.11-slim-bookworm
FROM ${BASE}
WORKDIR /opt/faceplate
COPY pyproject.toml constraints.txt scripts/install-in-image ./
ARG DEVICE=cpu
# A build of torch, as uv names them. Empty means the package index's own, which brings CUDA.
ARG TORCH_BACKEND=cpu
RUN ./install-in-image dependencies trainer ${DEVICE}

COPY LICENSE README.md scripts/check_health.py ./
COPY faceplate faceplate
COPY services/trainer services/trainer
RUN ./install-in-image source

ENV PATH=/opt/venv/bin:$PATH
USER 10001:10001
ENTRYPOINT ["faceplate"]
CMD ["serve", "trainer", "--listen", "0.0.0.0:50053"]
