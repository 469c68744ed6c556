# A worker for remote engines. docs/containers.md says how to build and run it.
# The base needs glibc, and Python 3.11 or later with venv.
ARG BASE=python:3.13-slim
FROM ${BASE}

# Further packages to install, for `--module`.
ARG PACKAGES=""
COPY pyproject.toml README.md /tmp/source/
COPY exprlang /tmp/source/exprlang
COPY restricted /tmp/source/restricted
COPY escalate /tmp/source/escalate
RUN python3 -m venv /opt/exprlang \
    && /opt/exprlang/bin/pip install --no-cache-dir "/tmp/source[server,wasm]" ${PACKAGES} \
    && rm -r /tmp/source \
    && install -d -o 65534 -g 65534 /var/lib/exprlang

ARG SANDBOX=wasm
ENV PATH=/opt/exprlang/bin:${PATH} EXPRLANG_HOME=/var/lib/exprlang EXPRLANG_SANDBOX=${SANDBOX}
USER 65534:65534
RUN exprlang setup --sandbox "${SANDBOX}"

EXPOSE 8000
ENTRYPOINT ["exprlang"]
CMD ["serve", "--host", "0.0.0.0"]
