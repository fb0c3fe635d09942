ARG GO_IMAGE=docker.io/library/golang:1.26

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /image/setmeet ./cmd/setmeet \
 && mkdir -m 1777 /image/tmp && mkdir /data

FROM scratch
COPY --from=build /image/ /
# Without these, no certificate of a NATS node or another server could be checked.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
# Beyond loopback, the server starts only with SETMEET_TOKEN, SETMEET_READ_TOKEN or SETMEET_PUBLIC.
ENV SETMEET_LISTEN=:8080 SETMEET_DATA=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=6s CMD ["/setmeet", "health"]
ENTRYPOINT ["/setmeet"]
CMD ["serve"]
