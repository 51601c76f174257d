FROM golang:1.26.8-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 go build -tags disable_grpc_modules -trimpath -ldflags "-s -w" -o /out/ ./starter ./worker ./verify

# Alpine gives exec tools a shell. Build on this image to add what yours need.
FROM alpine:3.22
RUN addgroup -g 10001 paraph \
    && adduser -D -u 10001 -G paraph paraph \
    && install -d -o paraph -g paraph -m 0700 /var/lib/paraph
COPY --from=build /out/ /usr/local/bin/
USER 10001:10001
ENV PARAPH_HOME=/var/lib/paraph
VOLUME /var/lib/paraph
WORKDIR /graphs
EXPOSE 9464
CMD ["worker", "/graphs", "--metrics", "0.0.0.0:9464", "--json"]
