# docker build -t rbtr-ci .
# docker run --rm -v "$PWD:/workspace" rbtr-ci review main

ARG BUILD_IMAGE=docker.io/library/rust:1.95-slim-trixie
ARG RUNTIME_IMAGE=docker.io/library/debian:trixie-slim
# `prebuilt` takes dist/rbtr-ci from the context, and compiles nothing.
ARG BINARY=compiled

FROM ${BUILD_IMAGE} AS compiled
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY benches benches
COPY src src
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target \
    cargo build --release --locked && cp target/release/rbtr-ci /rbtr-ci

FROM scratch AS prebuilt
COPY dist/rbtr-ci /rbtr-ci

FROM ${BINARY} AS binary

FROM ${RUNTIME_IMAGE} AS onnxruntime
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates python3-pip
COPY scripts/fetch-onnxruntime /fetch-onnxruntime
RUN /fetch-onnxruntime /out

FROM ${RUNTIME_IMAGE}
# A mounted workspace belongs to another user, which git refuses unless told otherwise.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/* \
    && git config --system safe.directory '*' \
    && ln -s /opt/rbtr-ci/rbtr-ci /usr/local/bin/rbtr-ci
COPY --from=onnxruntime /out /opt/rbtr-ci
COPY --from=binary /rbtr-ci /opt/rbtr-ci/rbtr-ci
COPY LICENSE /opt/rbtr-ci/LICENSE
# Writable under any `--user`. There is no USER line, because Actions runs a container step as root.
ENV RBTR_CACHE_DIR=/tmp/rbtr-cache RBTR_USER_DIR=/tmp/rbtr-user
WORKDIR /workspace
ENTRYPOINT ["rbtr-ci"]
CMD ["--help"]
