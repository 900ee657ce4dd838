# Build from the repository's root: docker build -f deploy/Dockerfile -t decom .
FROM --platform=$BUILDPLATFORM golang:1.27.5 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /out/decom ./cmd/decom \
    && mkdir -p /out/data /out/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/decom /usr/local/bin/decom
COPY --from=build --chown=65532:65532 /out/data /var/lib/decom
COPY --from=build --chown=65532:65532 /out/tmp /tmp
USER 65532:65532
# decom refuses a state folder that others can write, as a volume's root often is, so it makes its own inside.
ENV HOME=/var/lib/decom DECOM_STATE_DIR=/var/lib/decom/state
EXPOSE 7070
ENTRYPOINT ["/usr/local/bin/decom"]
CMD ["--help"]
