# The hub and the proxy. The hub listens on every interface here, so it requires tokens, and TLS
# from other machines.
#
#   docker build -t agent-bridge .
#   docker run -d --name agent-bridge -p 8000:8000 -v agent-bridge:/data agent-bridge
#   docker exec agent-bridge agent-bridge token create laptop

FROM rust:1.95-slim-trixie AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:trixie-slim
# curl is for the health check.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 bridge \
    && useradd --uid 10001 --gid bridge --create-home --shell /usr/sbin/nologin bridge \
    && install --directory --owner bridge --group bridge --mode 0700 /data
COPY --from=build /src/target/release/agent-bridge /src/target/release/agent-bridge-proxy /usr/local/bin/

# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /home/bridge
ENV SERVER_HOST=0.0.0.0 \
    SERVER_PORT=8000 \
    BRIDGE_DATA_DIR=/data
VOLUME /data
EXPOSE 8000

HEALTHCHECK --interval=30s --timeout=5s --start-period=5s \
    CMD ["sh", "-c", "curl --fail --silent --show-error --noproxy '*' \"http://127.0.0.1:${SERVER_PORT}/health\""]

ENTRYPOINT ["agent-bridge"]
CMD ["serve"]
