# shellcheck shell=bash
if [ -n "$prebuilt" ]; then
  cp "$prebuilt" "$built/weir"
  echo "Weir, prebuilt with $(go version "$built/weir" | sed 's/.* //')"
else
  go build -o "$built" ./cmd/weir
  echo "Weir $(git describe --always --dirty 2>/dev/null || echo 'outside Git') on $(go env GOVERSION)"
fi
