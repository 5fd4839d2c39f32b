# `make images` builds this from the repository's root.
ARG BASE=python:3.11-slim-bookworm
FROM ${BASE}
WORKDIR /opt/faceplate
COPY pyproject.toml constraints.txt scripts/install-in-image ./
RUN ./install-in-image dependencies labeler

COPY LICENSE README.md scripts/check_health.py ./
COPY faceplate faceplate
COPY services/labeler services/labeler
RUN ./install-in-image source

ENV PATH=/opt/venv/bin:$PATH
USER 10001:10001
ENTRYPOINT ["faceplate"]
CMD ["serve", "labeler", "--listen", "0.0.0.0:50052"]
