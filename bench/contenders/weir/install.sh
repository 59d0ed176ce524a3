# shellcheck shell=bash
go build -o "$built" ./cmd/weir
echo "Weir $(git describe --always --dirty 2>/dev/null || echo 'outside Git') on $(go env GOVERSION)"
