FROM rust:1-bookworm AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY model/clonegate.onnx model/
COPY src src
RUN cargo build --release --locked

FROM debian:bookworm-slim
# A CI job's checkout belongs to another user than the container's.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/* \
    && git config --system safe.directory '*'
COPY --from=build /src/target/release/clonegate /usr/local/bin/
RUN clonegate --version
ENTRYPOINT ["clonegate"]
