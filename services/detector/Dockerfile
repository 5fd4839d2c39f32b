# `make images` builds this from the repository's root.
ARG BASE=python:3.11-slim-bookworm
FROM ${BASE}
WORKDIR /opt/faceplate
COPY pyproject.toml constraints.txt scripts/install-in-image ./
ARG DEVICE=cpu
RUN ./install-in-image dependencies detector ${DEVICE}

COPY LICENSE README.md scripts/check_health.py ./
COPY faceplate faceplate
COPY services/detector services/detector
RUN ./install-in-image source

ENV PATH=/opt/venv/bin:$PATH
USER 10001:10001
ENTRYPOINT ["faceplate"]
CMD ["serve", "detector", "--listen", "0.0.0.0:50054"]
