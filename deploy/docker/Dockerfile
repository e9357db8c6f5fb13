# The central services: scheduler, catalog and mover. Hosts run the package.
FROM golang:1.27 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 GOWORK=off go build -trimpath -o /synvault ./cmd/synvault && mkdir -m 0700 /state

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /synvault /usr/bin/synvault
COPY --from=build --chown=65532:65532 /state /var/lib/synvault
USER 65532:65532
ENV SYNVAULT_STATE=/var/lib/synvault SYNVAULT_CONFIG=/etc/synvault/synvault.toml
VOLUME /var/lib/synvault
EXPOSE 4222 8420
ENTRYPOINT ["/usr/bin/synvault"]
CMD ["serve", "--services", "scheduler,catalog,mover", "--listen", "0.0.0.0:8420"]
