# Any base with Node 24.6 or later will do. These exist for amd64, arm64, ppc64le and s390x.
ARG BUILD_IMAGE=docker.io/library/node:24-trixie-slim
ARG RUNTIME_IMAGE=gcr.io/distroless/nodejs24-debian13:nonroot

# The bundle is the same on every architecture, so it is built once, without emulation.
FROM --platform=$BUILDPLATFORM $BUILD_IMAGE AS build
WORKDIR /build
COPY package.json package-lock.json .npmrc ./
# A private registry's settings can be passed with --secret id=npmrc,src=FILE.
RUN --mount=type=secret,id=npmrc npm ci --userconfig=/run/secrets/npmrc --ignore-scripts --no-audit --no-fund
COPY scripts/build.mjs scripts/
COPY src src
RUN node scripts/build.mjs taintwarden.mjs

FROM $RUNTIME_IMAGE
LABEL org.opencontainers.image.title="taintwarden" \
      org.opencontainers.image.description="Frees Kubernetes nodes from orphaned Cluster Autoscaler taints, and explains every pod that stays Pending"
COPY --from=build /build/taintwarden.mjs /app/taintwarden.mjs
# The heap follows the container's memory limit: 140 MiB of 256. The rest is for Node itself and its buffers.
ENV NODE_OPTIONS="--max-old-space-size-percentage=55 --max-semi-space-size=8"
# Left to itself, glibc holds on to some 30 MiB of the buffers that a long list has passed through.
ENV MALLOC_ARENA_MAX=1 MALLOC_MMAP_THRESHOLD_=131072
# Distroless keeps Node off its PATH.
ENV PATH="$PATH:/nodejs/bin"
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["node", "/app/taintwarden.mjs"]
CMD ["run"]
