# The server and the client, from their conda packages. Build it from the top of the repository.
# Any Debian or Ubuntu will do as the base.
ARG BASE=debian:trixie-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl git
# 1 builds for NVIDIA GPUs.
ARG KSZTAU_CUDA=0
ARG KSZTAU_MICROMAMBA_RELEASE
COPY . /source
RUN /source/deploy/package.sh /opt/ksztau \
 && rm -rf /opt/ksztau/include \
 && find /opt/ksztau -name '*.a' -delete \
 && chmod -R a+rX /opt/ksztau

FROM ${BASE}
COPY --from=build /opt/ksztau /opt/ksztau
# Whoever runs the image may make the data folder, which is then theirs alone.
RUN useradd --uid 10001 --no-create-home --home-dir /tmp ksztau && install -d -m 1777 /data
ENV PATH=/opt/ksztau/bin:/usr/local/bin:/usr/bin:/bin \
    XDG_DATA_HOME=/data \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001
VOLUME /data
EXPOSE 7450
HEALTHCHECK --interval=30s --timeout=20s --start-period=60s CMD ["ksztau", "status"]
# It listens on loopback unless it is told otherwise, since Apptainer shares the host's network.
CMD ["ksztau-server"]
