# Every base is an argument, for those who build from a registry of their own.
ARG GO_IMAGE=golang:1.26
ARG CONDA_IMAGE=mambaorg/micromamba:2
ARG DEBIAN_IMAGE=debian:13-slim
# These two name stages below. Name an image instead, and its stage is not built:
# one with /usr/local/bin/tofu, and one with sh, git, ssh, /usr/bin/tini and CA certificates.
ARG ENGINE_IMAGE=opentofu
ARG BASE_IMAGE=system

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -tags disable_grpc_modules -ldflags "-s -w -X main.release=${VERSION}" -o /out/driftless ./cmd/driftless

FROM ${CONDA_IMAGE} AS opentofu
USER root
ARG OPENTOFU_VERSION=1.11.5
RUN micromamba create --yes --quiet --prefix /opt/opentofu --override-channels --channel conda-forge "opentofu=${OPENTOFU_VERSION}" \
 && install -D -m 755 /opt/opentofu/bin/tofu /usr/local/bin/tofu

FROM ${DEBIAN_IMAGE} AS system
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tini \
 && rm -rf /var/lib/apt/lists/*

FROM ${ENGINE_IMAGE} AS engine

FROM ${BASE_IMAGE}
# ssh refuses to run for a user without a name.
RUN echo 'driftless:x:65532:65532:driftless:/var/lib/driftless:/usr/sbin/nologin' >> /etc/passwd \
 && echo 'driftless:x:65532:' >> /etc/group \
 && mkdir -p /var/lib/driftless /etc/driftless \
 && chown 65532:65532 /var/lib/driftless \
 && chmod 700 /var/lib/driftless
COPY --from=engine /usr/local/bin/tofu /usr/local/bin/tofu
COPY --from=build /out/driftless /usr/local/bin/driftless
USER 65532:65532
ENV HOME=/var/lib/driftless
VOLUME /var/lib/driftless
EXPOSE 8420 9420
# tini reaps the providers that outlive a killed engine. It signals driftless alone: an engine that is
# signalled twice gives up without saving its state.
ENTRYPOINT ["/usr/bin/tini", "--", "/usr/local/bin/driftless"]
CMD ["serve"]
