# `docker build .` makes the CPU image, and `--target cuda` the one for NVIDIA GPUs.
# `--build-context binary=DIR` takes DIR/clonegate instead of compiling it.

FROM rust:1-bookworm AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY model/clonegate.onnx model/locate.onnx model/
COPY model/search model/search
COPY templates/clonegate.yml templates/
COPY src src
RUN cargo build --release --locked

FROM scratch AS binary
COPY --from=build /src/target/release/clonegate /

# Debian's ONNX Runtime is too old for `ort`, so the libraries come unchanged from their makers' wheels.
FROM debian:bookworm-slim AS pip
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates python3-pip
ENV ONNX_RUNTIME=1.32.0

FROM pip AS cpu-libraries
RUN pip install --no-cache-dir --no-deps --target /wheels "onnxruntime==$ONNX_RUNTIME" \
    && mkdir /runtime \
    && cd /wheels/onnxruntime \
    && mv capi/libonnxruntime*.so* LICENSE ThirdPartyNotices.txt /runtime

FROM pip AS cuda-libraries
RUN pip install --no-cache-dir --target /wheels "onnxruntime-gpu[cuda,cudnn]==$ONNX_RUNTIME" \
    && mkdir /runtime \
    && cd /wheels/onnxruntime \
    && mv capi/libonnxruntime*.so* LICENSE ThirdPartyNotices.txt ../nvidia/*/lib/*.so* ../nvidia*.dist-info /runtime

# GitLab's runner needs a shell and grep, and a shallow checkout needs git.
FROM debian:bookworm-slim AS system
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/* \
    && git config --system safe.directory '*' \
    && echo /opt/onnxruntime > /etc/ld.so.conf.d/onnxruntime.conf
COPY --from=binary --chmod=755 /clonegate /usr/local/bin/
ENTRYPOINT ["clonegate"]

FROM system AS cuda
COPY --from=cuda-libraries /runtime /opt/onnxruntime
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
RUN ldconfig && clonegate --version

FROM system AS cpu
COPY --from=cpu-libraries /runtime /opt/onnxruntime
RUN ldconfig && clonegate --version
