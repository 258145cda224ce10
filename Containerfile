# The builder needs Go, a shell and CA certificates. It runs on the build
# machine's own platform and cross-compiles, so no emulation is needed.
ARG BUILDER_IMAGE=golang:1.26
FROM --platform=$BUILDPLATFORM $BUILDER_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -buildvcs=false -gcflags=all=-dwarf=false -ldflags="-s -w -X main.version=$VERSION" \
    -o /ingress-reconciler ./cmd/ingress-reconciler
# Kubernetes takes only the user from USER, and its group from this file. Without it, the group is 0.
RUN echo 'nonroot:x:65532:65532::/:/sbin/nologin' > /passwd

FROM scratch
ARG VERSION=dev
ARG REVISION
LABEL org.opencontainers.image.title="ingress-reconciler" \
      org.opencontainers.image.description="Keeps Ingress backends on the Services that their label selectors choose." \
      org.opencontainers.image.source="https://github.com/myorg/ingress-reconciler" \
      org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.revision="$REVISION"
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /passwd /etc/passwd
COPY --from=build /ingress-reconciler /ingress-reconciler
USER 65532:65532
ENTRYPOINT ["/ingress-reconciler"]
