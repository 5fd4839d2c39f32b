# MinIO publishes no more images, so this one holds conda-forge's build of it.
ARG BASE=python:3.11-slim-bookworm
FROM ${BASE} AS packages
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt PIP_CERT=/etc/ssl/certs/ca-certificates.crt
COPY scripts/conda_install.py ./
RUN python3 -m venv /venv && /venv/bin/pip install --quiet py-rattler==0.30.0 \
    && /venv/bin/python conda_install.py /conda minio-server minio-client

FROM ${BASE}
COPY --from=packages /conda/bin/minio /conda/bin/mc /usr/local/bin/
RUN install --directory --owner 10001 --group 10001 /data
USER 10001:10001
ENTRYPOINT ["minio"]
