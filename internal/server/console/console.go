// Package console holds the web console: plain ES modules and CSS, which
// the binary serves as they are written.
package console

import (
	"embed"
	"net/http"
)

//go:embed index.html assets
var files embed.FS

// Handler serves the page at / and what it loads under /assets/.
func Handler() http.Handler {
	return http.FileServerFS(files)
}
